// Decides what to read again.
//
// Mutations say where to look, but styles change the tree with no mutation at
// all. So a read after an action also sweeps every element's visibility, and an
// exact read goes over the whole page unless nothing can have changed.
import { boxOf, focusedElement, parentOf, tagOf } from './dom';
import { byId, forEachBelow, isRun, known, type Known } from './known';
import { prepareToLookAtAll } from './look';
import { nameSources } from './name';
import { takeReport } from './report';
import { NAMED_BY_CONTENT } from './role';
import { FEW, sweepPaint, sweepVisibility } from './sweep';
import { fieldMark } from './value';
import { beginPass, countReached, endPass, fading, fields, namedElsewhere, recordOf, release, sourcesRead, visit, wasRead } from './walk';
import { canListen, catchUp, dirt, markDirty, readAgain, watch } from './watch';

export interface ReadRequest {
  /** The number of the last report that Go applied. If one was lost, everything is sent again. */
  applied: number;
  effort: 'reported' | 'swept' | 'exact' | 'repainted' | 'whole' | 'fresh';
  hidden: boolean;
  /** The element that has just been acted on, whose surroundings are read in any case. */
  near: number;
  /** The addresses of the style sheets that did not load. */
  failedSheets: string[] | null;
  /** The title under which Go expects the browser's count of style and layout passes. */
  stamp: string;
}

const identity = Math.random().toString(36).slice(2);
const deaf = !canListen();
let reports = 0;
let root: Known | undefined;
let lastFocused: Element | null = null;
let lastHidden = false;
let lastHeading = '';

function markSilentChanges(): void {
  for (const [k, mark] of fields) if (fieldMark(k.el) !== mark) markDirty(k.el, true);
  const focused = focusedElement();
  if (focused !== lastFocused) for (const el of [focused, lastFocused]) if (el) markDirty(el, false);
  lastFocused = focused;
  const heading = `${location.href} ${document.title}`;
  if (heading !== lastHeading && root) markDirty(root.el, false);
  lastHeading = heading;
  for (const k of fading) readAgain(k.el);
}

/** Reads an element, and the ancestors that its change shows in. */
function revisit(k: Known, deep: boolean): void {
  const shape = (of: Known): number => (of.facts ? 1 + of.flow : 0);
  for (let due = true, above: Known | undefined = k; above; above = above.parent) {
    if (!due && !NAMED_BY_CONTENT.has(above.role) && above.role !== 'combobox') continue;
    const before = shape(above);
    visit(above, above === k && deep);
    due = shape(above) !== before;
  }
}

function isAttached(k: Known): boolean {
  while (k.parent) k = k.parent;
  return k === root;
}

function readDirty(): void {
  const due = new Map<Known, boolean>();
  let renamed = dirt.rewired;
  for (const [el, deep] of dirt.elements) {
    let k: Known | undefined;
    for (let above: Element | null = el; above; above = parentOf(above)) {
      renamed ||= nameSources.has(above) || tagOf(above) === 'label';
      const record = known.get(above);
      if (!k && record?.reached) due.set((k = record), (deep && above === el) || !!due.get(record));
    }
  }
  // Parents come first, so that nothing is read under a parent that it has left.
  for (const [k, deep] of [...due].sort(([a], [b]) => a.depth - b.depth)) if (!wasRead(k, deep) && isAttached(k)) revisit(k, deep);
  renamed ||= sourcesRead();
  if (renamed) for (const k of [...namedElsewhere]) if (!wasRead(k, false) && isAttached(k)) revisit(k, false);
}

function forgetSent(): void {
  if (root) forEachBelow(root, (k) => {
    for (const item of k.content) if (isRun(item)) item.text = '';
    k.facts = '';
    k.content = [];
  });
  byId.clear();
}

/** Reports what has changed since the last read. */
export function read({ applied, effort, hidden, near, failedSheets, stamp }: ReadRequest): string {
  const resend = effort === 'fresh' || applied !== reports;
  if (resend) forgetSent();
  catchUp();
  markSilentChanges();
  const top = document.documentElement as Element | null;
  const exact = effort === 'exact' || effort === 'repainted';
  dirt.everything ||= resend || deaf || hidden !== lastHidden || top !== root?.el || effort === 'whole' ||
    (exact && dirt.sinceFullRead) || (effort === 'repainted' && hidden) || ((effort === 'swept' || effort === 'repainted') && countReached() <= FEW);
  if (root && !dirt.everything && effort === 'swept') sweepVisibility(root, byId.get(near));
  if (root && !dirt.everything && effort === 'repainted') sweepPaint(root);
  const whole = dirt.everything;
  lastHidden = hidden;

  const counts = whole || exact;
  // Asking for a box brings styles and layout up to date.
  if (counts && top) boxOf(top);
  beginPass(hidden);
  // A deaf probe has not heard which sheets script has changed.
  if ((whole || effort === 'repainted') && !deaf) prepareToLookAtAll(failedSheets ?? []);
  if (!whole) {
    readDirty();
  } else {
    if (root && root.el !== top) release(root);
    root = top ? recordOf(top) : undefined;
    if (root) visit(root, true);
    dirt.sinceFullRead = false;
  }
  endPass();
  watch();
  dirt.everything = dirt.rewired = false;
  dirt.elements.clear();
  // This makes the browser send its counts as they are now, ahead of the reply.
  if (counts) console.timeStamp(stamp);
  const blank = !deaf && document.readyState === 'complete' && !!document.body && !document.body.firstChild && !document.body.isContentEditable;
  return takeReport(root, { identity, number: ++reports, resend, whole, blank });
}
