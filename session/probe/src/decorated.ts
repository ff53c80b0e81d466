// Finds the elements that can have generated text, from the style sheets. Asking
// each element for its ::before and ::after is a third of a whole read.
import { textContent } from './dom';

/** Past this, matching the selectors costs more than it saves. */
const MOST_SELECTORS = 120;
/** A declaration of `content`, unless it draws nothing or only an icon font's glyphs. */
const CONTENT = /(?<![\w.#-])content\s*(?:\/\*[^/]*\/\s*)?:(?!\s*(?:none|normal|(["'])(?:\\[ef][\da-f]{3}|[\ue000-\uf8ff])*\1)\s*(?:!important\s*)?[;}])/gi;
const PSEUDO = /(?<!\\)::?(?:before|after)\b/gi;
/** Such a selector cannot be matched by itself. */
const RELATIVE = /&|:scope/i;
/** A rule for another browser, which this one drops. */
const FOREIGN = /^[^(]*:-(?:moz|ms)-/;
const IMPORT = /@import/i;
/** Stands for a sheet that may yet arrive. */
const UNLOADED = '@unloaded;';

/** The elements whose sheets script has had in hand, so that their rules may differ from their text. */
export const scriptedSheets = new WeakSet<Node>();

const selectorsBySheet = new WeakMap<CSSStyleSheet, string[] | undefined>();

/** Printing a rule costs about what asking an element does, so each whole read pays for as many rules as it has elements. */
let credit = 0;
const RULE_LENGTH = 100;

/** Charges by length, since one rule may hold thousands. */
function paidFor(css: string): string {
  credit -= css.length / RULE_LENGTH;
  return css;
}

/** The selectors of the rules with generated text. What is cut out wrongly is no selector, and fails the search. */
function selectorsIn(css: string): string[] | undefined {
  const selectors: string[] = [];
  let matched = 0;
  for (const { index } of css.matchAll(CONTENT)) {
    const end = css.lastIndexOf('{', index);
    if (end < 0 || css.indexOf('}', end) < index || ++matched > MOST_SELECTORS) return undefined;
    let start = end;
    while (start > 0 && !'{};'.includes(css[start - 1])) start--;
    const selector = css.slice(start, end);
    if (RELATIVE.test(selector)) return undefined;
    if (!FOREIGN.test(selector)) selectors.push(selector.replace(PSEUDO, ':is(*)'));
  }
  return selectors;
}

/** Throws if the sheet is from another origin. One that failed to load looks the same, hence `failed`. */
function printed(sheet: CSSStyleSheet | null, failed: string[]): string | undefined {
  if (!sheet || failed.includes(sheet.href!)) return UNLOADED;
  const rules = sheet.cssRules;
  if (rules.length > credit) return undefined;
  const parts = Array.from(rules, (rule) => (rule instanceof CSSImportRule ? printed(rule.styleSheet, failed) : paidFor(rule.cssText)));
  return parts.includes(undefined) ? undefined : parts.join('');
}

function selectorsOf(sheet: CSSStyleSheet, failed: string[]): string[] | undefined {
  const owner = sheet.ownerNode;
  const untouched = !!owner && !scriptedSheets.has(owner);
  if (untouched && selectorsBySheet.has(sheet)) return selectorsBySheet.get(sheet);
  const source = untouched && !sheet.href ? textContent(owner)! : undefined;
  const css = source === undefined || IMPORT.test(source) ? printed(sheet, failed) : source;
  if (css === undefined) return undefined;
  const selectors = selectorsIn(css);
  if (!css.includes(UNLOADED)) selectorsBySheet.set(sheet, selectors);
  return selectors;
}

/** Returns a superset of the elements with generated text outside shadow trees, or undefined if the sheets do not tell. */
export function findDecorated(failed: string[]): Set<Element> | undefined {
  credit += document.getElementsByTagName('*').length;
  // The browser's own sheet puts marks around quotations.
  const selectors = ['q'];
  try {
    for (const sheet of [...document.styleSheets, ...document.adoptedStyleSheets]) {
      const found = selectorsOf(sheet, failed);
      if (!found || selectors.push(...found) > MOST_SELECTORS) return undefined;
    }
    return new Set(document.querySelectorAll(selectors.join()));
  } catch {
    return undefined;
  }
}
