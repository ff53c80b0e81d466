// Finds the elements that styles may have changed, for less than reading them all.
import { isPainted } from './dom';
import { cursorTells, Inherited, isCurtain, pointerOf, scrolls, textStates } from './facts';
import { forEachBelow, NO_TEXT, type Known } from './known';
import { State } from './states';
import { namedElsewhere } from './walk';
import { dirt, markDirty, readAgain } from './watch';

/** Up to this many elements, reading them all costs about as much as a round trip. */
export const FEW = 150;

/** Marks what has appeared or vanished, and the surroundings of `near`. */
export function sweepVisibility(root: Known, near: Known | undefined): void {
  // Behind a curtain, nothing is painted either way.
  if ([root, ...root.kids].some(({ el }) => isCurtain(el) && getComputedStyle(el).opacity === '0')) return markDirty(null, true);
  const flipped = (k: Known): boolean => isPainted(k.el) !== k.painted;
  const covered = new Set<Known>();
  forEachBelow(root, (k) => {
    // A painted child vouches for a parent that has no text of its own.
    if ((k.painted && !k.runs.length && k.kids.some((kid) => kid.painted)) || !flipped(k)) return;
    for (; k.parent && !covered.has(k) && flipped(k.parent); k = k.parent) covered.add(k);
    if (!covered.has(k)) markDirty(k.el, true);
    covered.add(k);
  });
  const sizeUpTo = (k: Known, most: number): number => k.kids.reduce((size, kid) => (size > most ? size : size + sizeUpTo(kid, most - size)), 1);
  while (near?.parent && sizeUpTo(near.parent, FEW) <= FEW) near = near.parent;
  if (near && sizeUpTo(near, FEW) <= FEW) markDirty(near.el, true);
}

function mayLookDifferent(k: Known): boolean {
  const style = getComputedStyle(k.el);
  if (isPainted(k.el) !== k.painted) return true;
  if (!k.painted) return !!k.facts || (style.display !== 'none' && (!k.invisible || style.visibility === 'visible'));
  // A field's states and a label's ref follow from more than its own style.
  if (k.decorated || namedElsewhere.has(k)) return true;
  // A transform can make a box scroll.
  if (k.clips && scrolls(k.el, k.tag, style) !== !!(k.states & State.Scrollable)) return true;
  if (cursorTells(k.role, k.parent?.inner ?? 0, !k.kids.length) && pointerOf(style) !== (k.inner & Inherited.Pointer)) return true;
  return k.textStates !== NO_TEXT && textStates(style, style.display) !== k.textStates;
}

/** Marks all that new styles can have changed with no layout, as on a page where only a spinner turns. */
export function sweepPaint(root: Known): void {
  forEachBelow(root, (k) => {
    if (!mayLookDifferent(k)) return;
    readAgain(k.el);
    // What invisible ancestors hand down has not been looked at.
    for (let above = k.parent; above && !above.painted && !dirt.elements.has(above.el); above = above.parent) readAgain(above.el);
  });
}
