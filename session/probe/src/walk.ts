// Reads elements into Known records, and reports those that differ from before.
import { attributesOf, NONE } from './attributes';
import { collapse, flatChildren, focusedElement, holds, isElement, matches, nodeType, rootOf, tagOf, WORDS } from './dom';
import { clipsContent, factsOf, inheritance, Inherited, interactiveDrawings, isVeiled, mayFadeIn, statesOf, textStates } from './facts';
import type { Generated } from './generated';
import { Flow, isRun, known, NO_TEXT, type Known, type Run } from './known';
import { forgetLooks, lookAt, lookOf, type Look } from './look';
import { forgetLabels, isNamedFromElsewhere, nameSources } from './name';
import { reportElement, reportLeft, reportRun } from './report';
import { FOCUSABLE, NAMED_BY_CONTENT, roleOf } from './role';
import { State } from './states';
import { fieldMark } from './value';
import { observe } from './watch';

const DEEPEST = 1000;
const MOST_ELEMENTS = 200_000;
const NEVER_SHOWN = new Set(['head', 'script', 'style', 'link', 'meta', 'template', 'noscript', 'title', 'datalist', 'source', 'track', 'defs', 'desc']);
const LEAVES = new Set(['img', 'input', 'textarea', 'br', 'iframe', 'frame', 'embed', 'video', 'audio', 'progress', 'meter', 'option']);
const { ELEMENT_NODE, TEXT_NODE, CDATA_SECTION_NODE } = Node;
/** Shared, so it is never added to. */
const NOTHING: never[] = [];
const MEANINGFUL = /[\p{L}\p{N}\p{Sc}*%✓✔✗✘★☆]/u;

/** Fields, with their marks as last read. */
export const fields = new Map<Known, string>();
/** Elements whose name can come from elsewhere. */
export const namedElsewhere = new Set<Known>();
/** Transparent elements that count as seen only while they are off screen. */
export const fading = new Set<Known>();

let pass = 0;
let focused: Element | null = null;
let withHidden = false;
let dropped: Known[] = [];
let sourceChanged = false;
let reached = 0;
/** How many of the elements now being read will take their names from what is below them. */
let naming = 0;

/** How many elements the last walk reached, hidden ones included. */
export const countReached = (): number => reached;

export function beginPass(hidden: boolean): void {
  pass++;
  focused = focusedElement();
  withHidden = hidden;
  sourceChanged = false;
  naming = 0;
}

export function endPass(): void {
  for (const k of dropped) if (!k.parent) release(k);
  dropped = [];
  forgetLooks();
  forgetLabels();
}

/** Whether this pass has seen an element that names another appear or vanish. */
export const sourcesRead = (): boolean => sourceChanged;

export const wasRead = (k: Known, deep: boolean): boolean => (deep ? k.readDeepIn : k.readIn) === pass;

export function recordOf(el: Element): Known {
  let k = known.get(el);
  if (!k) {
    k = {
      id: 0, el, tag: tagOf(el), line: 0, reached: false, parent: undefined, kids: NOTHING, content: NOTHING, runs: [], facts: '', role: '',
      states: 0, flow: Flow.Inline, inner: 0, depth: 0, painted: false, invisible: false, clips: false, decorated: false,
      textStates: NO_TEXT, outOfFlow: false, readIn: 0, readDeepIn: 0,
    };
    known.set(el, k);
  }
  return k;
}

/** Forgets a subtree that the walk no longer reaches. Its elements keep their ids. */
export function release(k: Known): void {
  if (k.reached) reached--;
  k.reached = false;
  for (const set of [fields, namedElsewhere, fading]) set.delete(k);
  leave(k);
  for (const kid of k.kids) {
    if (kid.parent !== k) continue;
    kid.parent = undefined;
    release(kid);
  }
  k.kids = [];
}

function leave(k: Known): void {
  if (!k.facts) return;
  reportLeft(k);
  for (const item of k.content) if (isRun(item)) dropRun(item);
  k.facts = '';
  k.content = [];
}

function dropRun(run: Run): void {
  reportLeft(run);
  run.text = '';
}

const isOutOfFlow = (position: string): boolean => position === 'absolute' || position === 'fixed';

function flowOf({ tag, display, style }: Look): Flow {
  if (tag === 'br') return Flow.Block;
  if (display === 'inline' || display === 'contents' || display.startsWith('ruby')) {
    return LEAVES.has(tag) || (tag === 'span' && style.marginRight !== '0px') ? Flow.Boxed : Flow.Inline;
  }
  return display.startsWith('inline') ? Flow.Boxed : Flow.Block;
}

/** An image map's areas stand under the first image that uses the map. */
function areasOf(image: HTMLImageElement): Element[] {
  const root = rootOf(image);
  const first = [...root.querySelectorAll<HTMLImageElement>('img[usemap]')].find(({ useMap }) => useMap === image.useMap);
  const map = [...root.querySelectorAll('map')].find(({ name }) => `#${name}` === image.useMap);
  return map && first === image ? [...map.areas] : [];
}

const skipsText = (el: Element, tag: string): boolean =>
  tag === 'details' ? !(el as HTMLDetailsElement).open : tag === 'select' || tag === 'optgroup' || tag === 'canvas';

function childrenOf(el: Element, { tag, soleText, shadow }: Look): (Node | string)[] {
  if (tag === 'img') return (el as HTMLImageElement).useMap ? areasOf(el as HTMLImageElement) : [];
  if (LEAVES.has(tag) || tag === 'map' || (tag === 'svg' && !interactiveDrawings.has(el) && !holds(el, 'text,a,foreignObject,[role],[tabindex],[onclick]'))) return [];
  if (skipsText(el, tag)) return flatChildren(el, tag).filter(isElement);
  return soleText === undefined ? flatChildren(el, tag, shadow) : [soleText];
}

/** Builds an element's content: merges text, and keeps white space only where it parts inline content. */
class Content {
  readonly items: (Known | Run)[] = [];
  private text = '';
  private used = 0;
  private last: Flow;

  constructor(private readonly owner: Known, private readonly look: Look, private readonly shown: boolean) {
    this.last = owner.flow === Flow.Inline ? Flow.Inline : Flow.Block;
    owner.textStates = NO_TEXT;
  }

  addText(text: string): void {
    this.text += text;
  }

  addGenerated(content: Generated | undefined): void {
    if (content && MEANINGFUL.test(content.text)) this.text += content.text;
  }

  addElement(k: Known): void {
    this.flush(k.flow);
    this.items.push(k);
    this.last = k.flow;
  }

  finish(): void {
    this.flush(this.owner.flow === Flow.Inline ? Flow.Inline : Flow.Block);
    if (this.owner.runs.length > this.used) this.owner.runs.splice(this.used).forEach(dropRun);
  }

  private flush(next: Flow): void {
    const { last, owner } = this;
    let text = this.text;
    this.text = '';
    const between = last !== Flow.Block && next !== Flow.Block;
    if (!between && (!text || !WORDS.test(text))) return;
    let states: number | undefined = 0;
    if (text && text !== ' ') {
      if (owner.textStates === NO_TEXT) owner.textStates = textStates(this.look.style, this.look.display);
      states = owner.textStates;
      if (!this.shown || states === undefined) text = '';
    }
    states = (states ?? 0) | (owner.inner & Inherited.States & ~State.Disabled);
    if (!(states & State.Preformatted)) {
      text = collapse(`${last === Flow.Boxed ? ' ' : ''}${text}${next === Flow.Boxed ? ' ' : ''}`);
      if (last === Flow.Block && text[0] === ' ') text = text.slice(1);
      if (next === Flow.Block && text.endsWith(' ')) text = text.slice(0, -1);
    }
    if (!text || (!this.shown && !this.items.length)) return;
    const run = (owner.runs[this.used++] ??= { id: 0, text: '', states: 0, line: 0 });
    if (run.text !== text || run.states !== states) {
      run.text = text;
      run.states = states;
      reportRun(run);
    }
    this.items.push(run);
  }
}

function readChildren(k: Known, look: Look, shown: boolean, deep: boolean, enters: boolean): (Known | Run)[] {
  const content = new Content(k, look, shown);
  const kids: Known[] = [];
  if (shown) content.addGenerated(look.before);
  let cut = 0;
  const children = enters ? childrenOf(k.el, look) : NOTHING;
  for (let i = 0; i < children.length; i++) {
    const child = children[i];
    if (typeof child === 'string') {
      content.addText(child);
      continue;
    }
    const type = nodeType(child);
    if (type === TEXT_NODE || type === CDATA_SECTION_NODE) content.addText((child as Text).data);
    if (type !== ELEMENT_NODE) continue;
    const kid = recordOf(child as Element);
    if (NEVER_SHOWN.has(kid.tag)) continue;
    const adopted = kid.parent !== k || !kid.reached;
    if (adopted && (k.depth >= DEEPEST || reached >= MOST_ELEMENTS)) {
      cut++;
      continue;
    }
    kid.parent = k;
    kids.push(kid);
    if (deep || adopted) visit(kid, true);
    if (kid.facts) content.addElement(kid);
  }
  if (cut) content.addText(` … (${cut} more elements are past the limit)`);
  if (shown) content.addGenerated(look.after);
  content.finish();

  if (k.kids.length && !sameItems(kids, k.kids)) {
    const kept = new Set(kids);
    for (const kid of k.kids) {
      if (kid.parent !== k || kept.has(kid)) continue;
      kid.parent = undefined;
      dropped.push(kid);
    }
  }
  k.kids = kids;
  return content.items;
}

function sameItems(a: unknown[], b: unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

const REVEALABLE = `:is(${FOCUSABLE},[role^=menuitem],[role=option]):not([type=hidden])`;
const holdsControl = (el: Element): boolean => matches(el, REVEALABLE) || holds(el, REVEALABLE);

/** Options and image-map areas have no box of their own, and are seen with what holds them. */
const borrowsBox = (k: Known, { tag, display }: Look): boolean =>
  tag === 'area' || ((tag === 'option' || tag === 'optgroup') && display !== 'none' && !!k.el.closest('select'));

/** Reads an element, and everything below it if `deep`. Otherwise only new children are read. */
export function visit(k: Known, deep: boolean): void {
  const { el, tag, parent } = k;
  const outer = parent?.inner ?? 0;
  const look = naming ? lookOf(el) : lookAt(el, tag);
  const absent = look.absent && !!parent && !borrowsBox(k, look);
  if (!k.reached) reached++;
  k.reached = true;
  k.readIn = pass;
  k.depth = parent ? parent.depth + 1 : 0;
  sourceChanged ||= k.painted !== look.painted && nameSources.has(el);
  k.painted = look.painted;
  k.invisible = look.invisible;
  if (absent && !(withHidden && (outer & State.Hidden || holdsControl(el)))) {
    k.readDeepIn = pass;
    if (k.kids.length) readChildren(k, look, false, false, false);
    return leave(k);
  }

  const attrs = attributesOf(el);
  const role = (k.role = parent ? roleOf(el, tag, attrs.role) : 'document');
  k.flow = flowOf(look);
  k.clips = clipsContent(look);
  k.decorated = !!(look.before ?? look.after);
  k.outOfFlow = k.flow === Flow.Block && isOutOfFlow(look.style.position);
  let inner = inheritance(el, look, role, attrs, k.clips, outer);
  let shown = !parent || !(absent || look.invisible || isVeiled(inner));
  if (withHidden && !shown && (outer & State.Hidden || holdsControl(el))) {
    inner |= State.Hidden;
    shown = true;
  } else if (shown && parent) {
    inner &= ~State.Hidden;
  }
  deep ||= inner !== k.inner;
  k.inner = inner;
  if (deep) k.readDeepIn = pass;

  if (look.shadow) observe(look.shadow);
  if (!look.painted && look.style.opacity === '0' && mayFadeIn(look.style)) fading.add(k);
  const mark = tag === 'input' || tag === 'textarea' || tag === 'select' ? fieldMark(el) : undefined;
  if (mark !== undefined) fields.set(k, mark);

  const names = NAMED_BY_CONTENT.has(role) ? 1 : 0;
  naming += names;
  const content = readChildren(k, look, shown, deep, role !== 'iframe' && (shown || (tag !== 'select' && tag !== 'img')));
  naming -= names;
  if (!shown && !content.length) return leave(k);
  const block = k.flow === Flow.Block ? State.Block : 0;
  let facts: string;
  if (shown) {
    k.states = statesOf(el, look, role, attrs, k.clips, outer, inner) | block | (el === focused ? State.Focused : 0);
    facts = factsOf(el, look, role, attrs, k.states);
    if (isNamedFromElsewhere(tag, attrs) || tag === 'label') namedElsewhere.add(k);
  } else {
    facts = factsOf(el, look, 'generic', NONE, block);
  }
  if (facts !== k.facts || !sameItems(content, k.content)) {
    k.facts = facts;
    k.content = content;
    reportElement(k);
  }
}
