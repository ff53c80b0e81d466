// Follows one action in this frame, from its input until what it caused has ended.
import { ASK, IDLE, PENDING, type Question } from './channel';
import { parentOf, shadowOf } from './dom';
import { elementOf, known } from './known';
import { animatedElement, changesTree, holdsBack, runningAnimations } from './motion';
import { canListen, catchUp, textWatchers, watch } from './watch';

/** How long images and frames may hold up the load event before the page counts as loaded. */
const LOAD_GRACE = 1000;
/** The longest that one call waits, so that Go can look at the other frames and the network. */
const SLICE = 100;

const deaf = !canListen();
/** undefined between actions. A new document starts in its navigation. */
let action: { target?: Element; loading?: boolean; movingBefore: Set<Element | null> } | undefined = { loading: true, movingBefore: new Set() };
let wake = (): void => {};
let shimPending = '';
let downloading = false;
const unpromptedChanges = new WeakMap<Element, number>();

const ask = (question: Question): void => void performance.dispatchEvent(new CustomEvent(ASK, { detail: question }));

export function hearWork(): void {
  performance.addEventListener(PENDING, (event) => (shimPending += String((event as CustomEvent).detail)));
  performance.addEventListener(IDLE, () => wake());
  // The browser reports a download only once its response has come.
  window.navigation?.addEventListener('navigate', (event) => (downloading ||= event.downloadRequest !== null));
  textWatchers.add((el) => action || unpromptedChanges.set(el, (unpromptedChanges.get(el) ?? 0) + 1));
}

export function begin(target: number): void {
  catchUp();
  action = { target: elementOf(target), movingBefore: new Set(runningAnimations().map(animatedElement)) };
  downloading = false;
  ask('begin');
}

export function end(): void {
  catchUp();
  action = undefined;
  ask('end');
}

/** How often an element's text has changed while no action was open. */
export function ticks(id: number): number {
  catchUp();
  const el = elementOf(id);
  // A clock that is written with innerHTML is a new element each time.
  return el ? unpromptedChanges.get(el) ?? unpromptedChanges.get(parentOf(el) ?? el) ?? 0 : 0;
}

function loadPending(): string[] {
  if (document.readyState === 'complete' || !action?.loading) return [];
  const [timing] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const parsed = timing?.domContentLoadedEventEnd;
  return parsed && performance.now() - parsed > LOAD_GRACE ? [] : ['loading'];
}

function scriptPending(): string[] {
  shimPending = '';
  ask('pending');
  return shimPending.split('\n', 20).filter(Boolean);
}

function pending(): string[] {
  const loading = loadPending();
  if (loading.length || !action) return loading;
  const { target, loading: navigated, movingBefore } = action;
  const scripted = scriptPending();
  const animations = runningAnimations().filter((animation) =>
    navigated ? holdsBack(animation) : !movingBefore.has(animatedElement(animation)) && changesTree(animation, target));
  for (const animation of animations) animation.addEventListener('finish', wakeUp);
  return [...new Set([...scripted, ...animations.map(() => 'transition')])];
}

const wakeUp = (): void => wake();
let turns: MessageChannel | undefined;
const turnWaiters: (() => void)[] = [];

/** Lets the tasks that are already queued run. */
function turn(): Promise<void> {
  if (!turns) (turns = new MessageChannel()).port1.onmessage = () => turnWaiters.shift()!();
  turns.port2.postMessage(0);
  return new Promise((done) => turnWaiters.push(done));
}

/** Waits for frames, in which scroll, resize and transition events fire. A document that is off screen gets none. */
export async function frames(count: number): Promise<void> {
  while (!deaf && count-- > 0) {
    await new Promise((done) => {
      requestAnimationFrame(done);
      setTimeout(done, SLICE);
    });
  }
}

/** Whether this is a frame as the browser makes one, with nothing put in it or started in it. */
function isUntouched(): boolean {
  const { documentElement: root, head, body } = document;
  return top !== window && document.URL === 'about:blank' && !!root && !known.has(root) && root.childNodes.length === 2 && !head?.firstChild &&
    !!body && !body.firstChild && !body.isContentEditable && !shadowOf(body) && document.readyState === 'complete' && !scriptPending().length;
}

/** Waits a slice of time for the action's work in this frame, and returns what is left. An untouched frame will say when that ends. */
export function settle(frameCount: number): string[] | Promise<string[]> | 'untouched' {
  if (deaf) return loadPending();
  if (!isUntouched()) return settleAsync(frameCount);
  watch();
  return 'untouched';
}

async function settleAsync(frameCount: number): Promise<string[]> {
  await frames(frameCount);
  // Parsing can hold a message back for long, and there is no need of one yet.
  if (!loadPending().length) await turn();
  if (downloading) {
    downloading = false;
    return ['download'];
  }
  const left = pending();
  if (!left.length) return left;
  addEventListener('load', wakeUp);
  await new Promise<void>((done) => {
    wake = done;
    setTimeout(done, SLICE);
  });
  // The last transition's end event is still to come.
  if (left.includes('transition')) await frames(1);
  await turn();
  return pending();
}
