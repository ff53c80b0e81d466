// Positions and scrolling. None of this is part of the tree, so it is read on demand.
import { areasOf, scrollTo } from './aim';
import { boxOf, clientHeight, clientWidth, flatParent, scrollHeight, scrollWidth } from './dom';
import { byId, elementOf, known, type Known } from './known';
import { State } from './states';

type Edges = Pick<DOMRect, 'left' | 'top' | 'right' | 'bottom'>;

const NOWHERE: Edges = { left: Infinity, top: Infinity, right: Infinity, bottom: Infinity };

/** The ids of the elements that touch the screen. */
export function inView(): number[] {
  const ids: number[] = [];
  const screen: Edges = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const touches = (box: Edges, clip: Edges): boolean => box.left < clip.right && box.right > clip.left && box.top < clip.bottom && box.bottom > clip.top;
  // Below a box that starts a whole screen past the fold, only what is out of its flow is measured.
  const walk = (k: Known, clip: Edges, farDown: boolean): boolean => {
    const box = farDown && !k.outOfFlow ? NOWHERE : boxOf(k.el);
    farDown = box.top > 2 * screen.bottom;
    let seen = touches(box, clip);
    if (!seen && clip !== screen && touches(box, screen) && getComputedStyle(k.el).position === 'fixed') [seen, clip] = [true, screen];
    const inner = !k.clips ? clip : {
      left: Math.max(clip.left, box.left), top: Math.max(clip.top, box.top), right: Math.min(clip.right, box.right), bottom: Math.min(clip.bottom, box.bottom),
    };
    for (let i = 0; i < k.kids.length; i++) if (k.kids[i].facts && walk(k.kids[i], inner, farDown)) seen = true;
    if (seen) ids.push(k.id);
    return seen;
  };
  const root = known.get(document.documentElement);
  if (root) walk(root, screen, false);
  return ids;
}

/** Each element's box as [x, y, width, height] in the viewport, or null. */
export function boxes(ids: number[]): (number[] | null)[] {
  return ids.map((id) => {
    const el = elementOf(id);
    const rect = el && (el.getClientRects().length > 1 ? boxOf(el) : areasOf(el)[0]);
    return rect ? [rect.x, rect.y, rect.width, rect.height] : null;
  });
}

export const size = (): number[] => [innerWidth, innerHeight, scrollX, scrollY];

export type Scrolled =
  /** Pixels scrolled from the start, and the most there can be. */
  | { moved: boolean; at: number; most: number }
  /** No box scrolls by itself: the id of the element to turn the wheel over, and how far. */
  | { wheel: number; distance: number };

function room(el: Element, vertical: boolean): number {
  return vertical ? scrollHeight(el) - clientHeight(el) : scrollWidth(el) - clientWidth(el);
}

const scrolls = (k: Known | undefined, vertical: boolean): boolean =>
  !!k && (!!(k.states & State.Scrollable) || k.el instanceof HTMLTextAreaElement) && room(k.el, vertical) > 1;

function largest(boxes: Known[]): Known | undefined {
  const area = ({ el }: Known): number => clientWidth(el) * clientHeight(el);
  return boxes.sort((a, b) => area(b) - area(a))[0];
}

/** A box in the target that holds far more than it shows. Virtual lists hide their overflow and scroll by script. */
function boxWithin(target: Known, vertical: boolean): Known | undefined {
  const below = (k: Known): Known[] => [k, ...k.kids.filter((kid) => kid.facts).flatMap(below)];
  const deep = ({ el, clips }: Known): boolean => clips && room(el, vertical) > (vertical ? clientHeight(el) : clientWidth(el));
  return largest(below(target).filter((k) => scrolls(k, vertical) || deep(k)));
}

/** The box in or around the target that scrolls. Failing that it is the page, or the largest box if the page is fixed. */
function scroller(id: number, vertical: boolean): Element | undefined {
  const target = byId.get(id);
  const inner = target?.parent && (scrolls(target, vertical) ? target : boxWithin(target, vertical));
  if (inner) return inner.el;
  for (let el = target?.el ?? null; el; el = flatParent(el)) if (scrolls(known.get(el), vertical)) return el;
  const page = document.scrollingElement;
  return page && room(page, vertical) > 1 ? page : largest([...byId.values()].filter((k) => scrolls(k, vertical)))?.el;
}

/** Scrolls by pixels, or by most of the box if that is 0. `sign` is 1 for down or right. */
export function scroll(id: number, vertical: boolean, sign: number, pixels: number): Scrolled {
  const el = scroller(id, vertical);
  const distance = sign * (pixels || 0.85 * (vertical ? Math.min(el ? clientHeight(el) : innerHeight, innerHeight) : Math.min(el ? clientWidth(el) : innerWidth, innerWidth)));
  if (!el || (el !== document.scrollingElement && !scrolls(known.get(el), vertical))) return { wheel: el ? known.get(el)!.id : id, distance };
  const position = (): number => Reflect.get(Element.prototype, vertical ? 'scrollTop' : 'scrollLeft', el);
  const before = position();
  Reflect.apply(Element.prototype.scrollBy, el, [{ [vertical ? 'top' : 'left']: distance, behavior: 'instant' }]);
  return { moved: position() !== before, at: Math.round(Math.abs(position())), most: room(el, vertical) };
}

/** Brings an element into view, and reports whether that moved it. */
export function reveal(id: number): boolean {
  const el = elementOf(id);
  if (!el) return false;
  const before = boxOf(el);
  scrollTo(el, 0);
  const after = boxOf(el);
  return after.x !== before.x || after.y !== before.y;
}
