// Reads the attributes that say something about an element, in one pass over those it has.
import { attribute, attributeNames } from './dom';
import { field } from './report';
import { declaredState } from './states';

/** Every element's has one shape, so that reading it stays fast in code that has not been optimised. */
const blank = () => ({
  states: 0,
  /** The key attributes, as report fields. */
  fields: '',
  listens: false,
  role: NO, id: NO, title: NO, alt: NO, placeholder: NO, tabindex: NO, inert: NO, popover: NO, draggable: NO, contenteditable: NO,
  'aria-label': NO, 'aria-labelledby': NO, 'aria-placeholder': NO, 'aria-level': NO, 'aria-valuenow': NO,
});
const NO = undefined as string | undefined;

export type Attributes = ReturnType<typeof blank>;
type Kept = Exclude<keyof Attributes, 'states' | 'fields' | 'listens'>;

export const NONE = blank();

const enum Use { Reported = 1, Kept = 2, Handler = 4, Aria = 8 }

const USES = new Map<string, number>();
const use = (how: Use, names: string[]): void => names.forEach((name) => USES.set(name, (USES.get(name) ?? 0) | how));
use(Use.Reported, (
  'action alt aria-colspan aria-rowspan autocomplete colspan contenteditable data-testid datetime dir download for href id itemprop itemtype lang ' +
  'max method min multiple name placeholder rel role rowspan scope target title type').split(' '));
use(Use.Kept, Object.keys(NONE).filter((name) => NONE[name as Kept] === NO));
use(Use.Handler, ['onclick', 'ondblclick', 'onmousedown', 'onmouseup', 'onpointerdown', 'onpointerup']);

const LONGEST_ATTRIBUTE = 2000;

export function attributesOf(el: Element): Attributes {
  let found = NONE;
  const names = attributeNames(el);
  for (let i = 0; i < names.length; i++) {
    const name = names[i];
    const how = name === 'class' ? 0 : USES.get(name) ?? (name.startsWith('aria-') ? Use.Aria : 0);
    if (!how) continue;
    if (found === NONE) found = blank();
    const value = attribute(el, name) ?? '';
    if (how & Use.Reported) found.fields += `\t${name}\t${field(value.slice(0, LONGEST_ATTRIBUTE))}`;
    if (how & Use.Kept) found[name as Kept] = value;
    if (how & Use.Aria) found.states |= declaredState(name, value);
    if (how & Use.Handler) found.listens = true;
  }
  return found;
}
