// Text that style sheets add with ::before and ::after.
import { collapse } from './dom';

export interface Generated {
  /** What is drawn. */
  text: string;
  /** What stands for it in a name: its alternative text, if it has one. */
  spoken: string;
}

const PIECES = /url\("(?:[^"\\]|\\.)*"\)|[\w-]+\((?:[^()"]|"(?:[^"\\]|\\.)*")*\)|"((?:[^"\\]|\\.)*)"|(\/)/gs;
const ESCAPES = /\\([0-9a-f]{1,6}) ?|\\(.)/gis;
// Icon fonts draw with private-use characters, which mean nothing as text.
const ICONS = /\p{Co}/gu;

const UNSEEN: Generated = { text: '', spoken: '' };

const unescape = (text: string): string => text.replace(ESCAPES, (_all, hex, plain) => (hex ? String.fromCodePoint(parseInt(hex, 16)) : plain));

/** The text in a value of `content`, and after it the alternative text if there is one. */
function textOfContent(content: string): string[] {
  const sides = [''];
  for (const [, quoted, slash] of content.matchAll(PIECES)) {
    if (slash) sides.push('');
    else if (quoted) sides[sides.length - 1] += collapse(unescape(quoted).replace(ICONS, ''));
  }
  return sides;
}

export function generated(el: Element, pseudo: '::before' | '::after'): Generated | undefined {
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (content === 'none' || content === '""' || content === 'normal') return undefined;
  const sides = textOfContent(content);
  if (!sides.some(Boolean)) return undefined;
  const { display, visibility, opacity } = style;
  if (display === 'none' || visibility !== 'visible' || opacity === '0') return UNSEEN;
  const spaced = (text: string, apart: boolean): string => (apart && text ? ` ${text} ` : text);
  return { text: spaced(sides[0], display !== 'inline'), spoken: spaced(sides[sides.length - 1], display !== 'inline' || sides.length > 1) };
}
