// Writes what a pass changed as flat text. First come the facts, an item a line:
//
//   e  role  tag  states  level  name  value  url  [attribute  value]...
//   t  states  text
//
// Ids are given out only at the end, so the shape follows: for each line of facts,
// the item's id and those of its children, or nothing if the line no longer holds.
//
// Fields are separated by tabs. In a field, a tab is written \f and a line break \r.
import { tellGo } from './binding';
import { byId, isRun, type Known, type Run } from './known';
import { CONTROLS } from './role';

const LONGEST_TEXT = 1 << 20;
const BREAKS = /[\t\n\r\f]/;
/** Facts go ahead in parts of this length, so that Go takes them in while the pass goes on. */
const PART = 12_000;

export function field(text: string): string {
  if (text.length > LONGEST_TEXT) text = `${text.slice(0, LONGEST_TEXT)}… (${text.length - LONGEST_TEXT} more characters are past the limit)`;
  return BREAKS.test(text) ? text.replace(/\r\n?|\n/g, '\r').replace(/\f/g, ' ').replace(/\t/g, '\f') : text;
}

let lastId = 0;
let changed: (Known | Run)[] = [];
let controls: Known[] = [];
let left: (Known | Run)[] = [];
let facts = '';
let linesAhead = 0;

function reportFacts(item: Known | Run, line: string): void {
  item.line = changed.push(item);
  facts += line;
  if (facts.length < PART) return;
  tellGo(`${linesAhead}\n${facts}`);
  linesAhead = changed.length;
  facts = '';
}

export function reportElement(k: Known): void {
  if (CONTROLS.has(k.role)) controls.push(k);
  reportFacts(k, `e\t${k.facts}\n`);
}

export const reportRun = (run: Run): void => reportFacts(run, `t\t${run.states}\t${field(run.text)}\n`);

export function reportLeft(item: Known | Run): void {
  item.line = 0;
  if (!item.id) return;
  left.push(item);
  byId.delete(item.id);
}

function takeShape(): string {
  let shape = '';
  for (let i = 0; i < changed.length; i++) {
    const item = changed[i];
    if (item.line === i + 1) {
      item.line = 0;
      shape += item.id;
      if (!isRun(item)) {
        byId.set(item.id, item);
        for (let j = 0; j < item.content.length; j++) shape += `,${item.content[j].id}`;
      }
    }
    shape += ' ';
  }
  return shape;
}

/** Returns the header, the shape and the facts that have not gone ahead, and starts a new report. */
export function takeReport(root: Known | undefined, about: object): string {
  // Controls are numbered first: theirs are the refs that get printed, and short ones cost fewer tokens.
  for (const k of controls) if (k.line) k.id ||= ++lastId;
  for (let i = 0; i < changed.length; i++) if (changed[i].line) changed[i].id ||= ++lastId;
  const gone = left.filter((item) => !item.line).map((item) => item.id);
  const report = `${JSON.stringify({ ...about, root: root?.id ?? 0, ids: lastId, linesAhead, gone })}\n${takeShape()}\n${facts}`;
  changed = [];
  controls = [];
  left = [];
  facts = '';
  linesAhead = 0;
  return report;
}
