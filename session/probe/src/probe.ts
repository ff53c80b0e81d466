// Runs in an isolated world of every frame. Go calls the functions of `tabwire`.
import { aim, coverAt, idAt } from './aim';
import { choose, conceal, contentOf, focus, inspect, secretIn, setValue } from './fields';
import { arm, disarm, installGuard } from './guard';
import { head } from './head';
import { elementOf, known } from './known';
import { countNodes, fileInput, query } from './query';
import { read } from './read';
import { begin, end, frames, hearWork, settle, ticks } from './settle';
import { boxes, inView, reveal, scroll, size } from './viewport';
import { adoptRoot, hearShim } from './watch';

const api = {
  document,
  read, head, query, fileInput, countNodes, adoptRoot, elementOf, inView, boxes, size, scroll, reveal,
  aim, coverAt, idAt, arm, disarm, begin, end, settle, frames, ticks,
  inspect, conceal, focus, contentOf, secretIn, setValue, choose,
  self: (): Document => document,
  idOf: (el: Element): number => known.get(el)?.id ?? 0,
  htmlBytes: (): number => new Blob([document.documentElement?.outerHTML ?? '']).size,
};

// A frame's first real document can reuse the window of its empty one.
const scope = globalThis as { tabwire?: typeof api };
if (scope.tabwire?.document !== document) {
  Object.defineProperty(scope, 'tabwire', { value: api, configurable: true });
  hearShim();
  hearWork();
  installGuard();
}
