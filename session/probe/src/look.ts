// What styles say about an element.
import { findDecorated } from './decorated';
import { firstElementChild, hasBox, isPainted, parentOf, rootOf, shadowOf, tagOf, textContent } from './dom';
import { generated, type Generated } from './generated';

export interface Look {
  tag: string;
  style: CSSStyleDeclaration;
  display: string;
  painted: boolean;
  /** Nothing in the subtree is rendered. */
  absent: boolean;
  /** visibility hides the element, though a descendant may undo that. */
  invisible: boolean;
  shadow: ShadowRoot | null;
  /** The element's text, if that is all it renders. Taking it whole spares the wrappers of its text nodes. */
  soleText: string | undefined;
  before: Generated | undefined;
  after: Generated | undefined;
}

const NO_PSEUDO = new Set(['img', 'input', 'br', 'select', 'textarea', 'svg', 'iframe', 'tr', 'tbody', 'html']);

/** A look is wanted again only for the names just above it. Keeping all would burden the collector. */
const MOST_KEPT = 500;

let looks = new Map<Element, Look>();

/** The only elements that the document's sheets can give generated text, if that is known. */
let decoratable: Set<Element> | undefined;
let shadowsMet = false;

/** A shadow tree's sheets reach its host and the host's children too. */
function isStyledByShadow(el: Element): boolean {
  const parent = parentOf(el);
  return !!shadowOf(el) || rootOf(el) !== document || (!!parent && !!shadowOf(parent));
}

export function forgetLooks(): void {
  looks = new Map();
  decoratable = undefined;
}

/** Does the work that pays only if every element is about to be looked at. */
export function prepareToLookAtAll(failedSheets: string[]): void {
  decoratable = findDecorated(failedSheets);
}

export function lookAt(el: Element, tag: string): Look {
  const style = getComputedStyle(el);
  const display = style.display;
  const painted = display !== 'none' && isPainted(el);
  const absent = !painted && display !== 'contents' && !hasBox(el);
  const shadow = shadowOf(el);
  shadowsMet ||= !!shadow;
  const decorated = !absent && (!decoratable || decoratable.has(el) || (shadowsMet && isStyledByShadow(el))) && !NO_PSEUDO.has(tag);
  return {
    tag, style, display, painted, absent, shadow,
    invisible: !painted && !absent && style.visibility !== 'visible',
    soleText: absent || shadow || tag === 'slot' || firstElementChild(el) ? undefined : textContent(el)!,
    before: decorated ? generated(el, '::before') : undefined,
    after: decorated ? generated(el, '::after') : undefined,
  };
}

/** lookAt, kept for a moment within a pass. */
export function lookOf(el: Element): Look {
  let look = looks.get(el);
  if (!look) {
    if (looks.size === MOST_KEPT) looks = new Map();
    looks.set(el, (look = lookAt(el, tagOf(el))));
  }
  return look;
}
