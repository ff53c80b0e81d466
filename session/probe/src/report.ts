// Collects what a pass changed and writes it as one flat string, a record a line:
//
//   e  id  child ids  role  tag  states  level  name  value  url  [attribute  value]...
//   t  id  states  text
//   x  ids that have left the tree
//
// Fields are separated by tabs. In a field, a tab is written \f and a line break \r.
import { byId, isRun, type Known, type Run } from './known';
import { CONTROLS } from './role';

const LONGEST_TEXT = 1 << 20;
const BREAKS = /[\t\n\r\f]/;

export function field(text: string): string {
  if (text.length > LONGEST_TEXT) text = `${text.slice(0, LONGEST_TEXT)}… (${text.length - LONGEST_TEXT} more characters are past the limit)`;
  return BREAKS.test(text) ? text.replace(/\r\n?|\n/g, '\r').replace(/\f/g, ' ').replace(/\t/g, '\f') : text;
}

let lastId = 0;
let changed: (Known | Run)[] = [];
let left: (Known | Run)[] = [];

export function reportChanged(item: Known | Run): void {
  if (!item.changed) changed.push(item);
  item.changed = true;
}

export function reportLeft(item: Known | Run): void {
  item.changed = false;
  if (!item.id) return;
  left.push(item);
  byId.delete(item.id);
}

export const idsUsed = (): number => lastId;

function idsOf(items: (Known | Run)[]): string {
  let ids = '';
  for (let i = 0; i < items.length; i++) ids += i ? `,${items[i].id}` : items[i].id;
  return ids;
}

/** Returns the records and starts a new report. */
export function takeReport(): string {
  // Controls are numbered first: theirs are the refs that get printed, and short ones cost fewer tokens.
  changed.forEach((item) => item.changed && !isRun(item) && CONTROLS.has(item.role) && (item.id ||= ++lastId));
  changed.forEach((item) => item.changed && (item.id ||= ++lastId));

  const gone = left.filter((item) => !item.changed);
  let report = gone.length ? `x\t${idsOf(gone)}\n` : '';
  changed.forEach((item) => {
    if (!item.changed) return;
    item.changed = false;
    if (isRun(item)) {
      report += `t\t${item.id}\t${item.states}\t${field(item.text)}\n`;
    } else {
      byId.set(item.id, item);
      report += `e\t${item.id}\t${idsOf(item.content)}\t${item.facts}\n`;
    }
  });
  changed = [];
  left = [];
  return report;
}
