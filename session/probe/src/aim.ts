// Finds a point at which the mouse would hit an element, and nothing else.
import { boxOf, elementAt, flatParent, isConnected, isWithin, matches, parentOf, rectsOf, shadowOf } from './dom';
import { elementOf, known, nearestId } from './known';
import { isMoving } from './motion';
import { forgetLabels, labelsOf } from './name';
import { CONTROLS, roleOfElement } from './role';
import { State } from './states';

export interface Aim {
  x?: number;
  y?: number;
  /** Why there is no point. */
  problem?: 'gone' | 'moving' | 'unreachable' | 'covered';
  /** The id of what is in the way. */
  cover?: number;
  scrolled?: boolean;
}

/** Which parts of the target will do. See `reach` in ready.go. */
type Reach = '' | 'field' | 'anywhere';

export interface AimRequest {
  id: number;
  reach: Reach;
  /** How often the frames above have hidden the point. Each time, it is scrolled to another height. */
  attempt: number;
  /** Give up rather than scroll. */
  stay: boolean;
}

const SPOTS = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.2], [0.5, 0.8], [0.04, 0.1], [0.96, 0.1], [0.04, 0.9], [0.96, 0.9]];
/** Where to put the target, as a share of the viewport's height, to get it clear of fixed bars. */
const HEIGHTS = [0.5, 0.25, 0.75, 0.05, 0.95];

const statesOf = (el: Element): number => known.get(el)?.states ?? 0;

/** Whether a click on `hit` is a click on `el`, and not on another control that lies within it. */
export function reaches(hit: Element | null, el: Element): boolean {
  const container = !CONTROLS.has(roleOfElement(el));
  for (; hit; hit = flatParent(hit)) {
    if (hit === el || (hit instanceof HTMLLabelElement && hit.control === el)) return true;
    const ownControl = el instanceof HTMLLabelElement && el.control === hit;
    if (!ownControl && (CONTROLS.has(roleOfElement(hit)) || (container && statesOf(hit) & State.Clickable)) && !fills(hit, el)) return false;
  }
  return false;
}

/** A wrapper whose only content is one control stands for that control. */
function fills(inner: Element, outer: Element): boolean {
  let k = known.get(outer);
  while (k && k.el !== inner) {
    const content = k.content.filter((item) => !('text' in item) || item.text.trim());
    k = content.length === 1 && 'el' in content[0] ? content[0] : undefined;
  }
  return !!k;
}

function areaRect(area: HTMLAreaElement): DOMRect[] {
  const image = known.get(area)?.parent?.el;
  if (!image) return [];
  const { x, y } = boxOf(image);
  const numbers = area.coords.split(/[\s,]+/).map(Number);
  if (area.shape.startsWith('circ')) return [new DOMRect(x + numbers[0] - 1, y + numbers[1] - 1, 2, 2)];
  const [xs, ys] = [0, 1].map((side) => numbers.filter((_n, i) => i % 2 === side));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(x + left, y + top, Math.max(...xs) - left, Math.max(...ys) - top)];
}

/** The element's own boxes, or its content's if it has none of any size. */
export function areasOf(el: Element): DOMRect[] {
  if (el instanceof HTMLAreaElement) return areaRect(el);
  const sized = (rects: DOMRect[]): DOMRect[] => rects.filter((rect) => rect.width >= 1 && rect.height >= 1).slice(0, 8);
  const own = sized(rectsOf(el));
  if (own.length) return own;
  const range = new Range();
  range.selectNodeContents(el);
  return sized([...range.getClientRects(), ...(known.get(el)?.kids.slice(0, 8).flatMap((kid) => areasOf(kid.el)) ?? [])]);
}

function isOverlay(hit: Element, el: Element): boolean {
  const near = parentOf(parentOf(el) ?? el);
  return !!near && near !== document.documentElement && isWithin(hit, near) && boxOf(hit).height <= 2 * boxOf(el).height && !matches(hit, 'button,a,input');
}

function lookAt(el: Element, surfaces: Element[], reach: Reach): Aim {
  let cover: Element | null = null;
  for (const rect of surfaces.flatMap(areasOf)) {
    const [left, top] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
    const [width, height] = [Math.min(rect.right, innerWidth) - left, Math.min(rect.bottom, innerHeight) - top];
    if (width < 1 || height < 1) continue;
    for (const [across, down] of SPOTS) {
      const [x, y] = [left + width * across, top + height * down];
      const hit = receiverAt(x, y);
      if (reaches(hit, el) || (reach === 'anywhere' && isWithin(hit, el)) || (reach === 'field' && hit && isOverlay(hit, el))) return { x, y };
      if (hit && !isWithin(el, hit)) cover ??= hit;
    }
  }
  // An ancestor shows through where the element is clipped or takes no pointer events.
  if (!cover) return { problem: 'unreachable' };
  return { problem: 'covered', cover: nearestId(cover, flatParent) };
}

/** The element that an event at a point goes to. For slotted text, elementFromPoint gives the host and not the slot. */
export function receiverAt(x: number, y: number): Element | null {
  const hit = elementAt(x, y);
  if (!hit || !shadowOf(hit)) return hit;
  const range = new Range();
  for (const node of hit.childNodes) {
    if (!(node instanceof Text)) continue;
    range.selectNode(node);
    if ([...range.getClientRects()].some((rect) => x >= rect.left && x <= rect.right && y >= rect.top - 1 && y <= rect.bottom + 1)) return flatParent(node);
  }
  return hit;
}

export function scrollTo(el: Element, attempt: number): void {
  const shown = el instanceof HTMLAreaElement ? known.get(el)?.parent?.el ?? el : rectsOf(el).length ? el : known.get(el)?.kids[0]?.el ?? parentOf(el) ?? el;
  const height = HEIGHTS[attempt % HEIGHTS.length];
  const block = height < 0.1 ? 'start' : height > 0.9 ? 'end' : 'center';
  Element.prototype.scrollIntoView.call(shown, { block, inline: 'center', behavior: 'instant' });
  if (block === 'center' && height !== 0.5) scrollBy({ top: boxOf(shown).top - innerHeight * height, behavior: 'instant' });
}

export function aim({ id, reach, attempt, stay }: AimRequest): Aim {
  const el = elementOf(id);
  if (!el || !isConnected(el)) return { problem: 'gone' };
  if (isMoving(el)) return { problem: 'moving' };
  const surfaces = [el, ...labelsOf(el)];
  forgetLabels();
  let result: Aim = attempt ? {} : lookAt(el, surfaces, reach);
  if (result.x !== undefined || stay) return result;
  const [startX, startY] = [scrollX, scrollY];
  const drawn = surfaces.find((surface) => areasOf(surface).some((rect) => rect.width > 1 && rect.right + scrollX > 0)) ?? el;
  for (let i = 0; i < HEIGHTS.length; i++) {
    scrollTo(drawn, Math.max(attempt - 1, 0) + i);
    const tried = lookAt(el, surfaces, reach);
    if (tried.x !== undefined) return { ...tried, scrolled: true };
    if (result.problem !== 'covered') result = tried;
  }
  window.scrollTo({ left: startX, top: startY, behavior: 'instant' });
  return result;
}

/** The id of what lies over a frame's element at a point, or 0 if nothing does. -1 if the point is off screen. */
export function coverAt(id: number, x: number, y: number): number {
  const hit = elementAt(x, y);
  return hit === elementOf(id) ? 0 : hit ? nearestId(hit, flatParent) : -1;
}

export const idAt = (x: number, y: number): number => nearestId(elementAt(x, y), flatParent);
