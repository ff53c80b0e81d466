// What the probe remembers of each node that it has read.

/** A run of text. It keeps its id when its words change. */
export interface Run {
  /** 0 until it is first sent. */
  id: number;
  text: string;
  states: number;
  /** Its line in the report being written, from 1. 0 if it has none. */
  line: number;
}

export interface Known {
  /** 0 until it is first sent, then the same for the element's life. */
  id: number;
  el: Element;
  tag: string;
  /** Its line in the report being written, from 1. 0 if it has none. */
  line: number;
  /** The last walk got to it, whether it is shown or not. */
  reached: boolean;
  parent: Known | undefined;
  /** The child elements that were looked at, shown or not. */
  kids: Known[];
  /** The children in the tree. */
  content: (Known | Run)[];
  runs: Run[];
  /** The facts as last sent. Empty while the element is not in the tree. */
  facts: string;
  role: string;
  states: number;
  flow: Flow;
  /** What the children inherit: a set of Inherited. */
  inner: number;
  depth: number;
  painted: boolean;
  invisible: boolean;
  clips: boolean;
  /** It has generated text, shown or not. */
  decorated: boolean;
  /** What textStates gave for its own text, or NO_TEXT. */
  textStates: number | undefined;
  /** Its place does not follow from its parent's. */
  outOfFlow: boolean;
  /** The pass that last read the element, and the last that read all below it. */
  readIn: number;
  readDeepIn: number;
}

export const NO_TEXT = -1;

export const enum Flow { Inline, Boxed, Block }

export const isRun = (item: Known | Run): item is Run => 'text' in item;

export const known = new WeakMap<Element, Known>();
/** The elements in the tree. */
export const byId = new Map<number, Known>();

/** Visits a record and all that the last walk reached below it, parents first. */
export function forEachBelow(k: Known, visit: (k: Known) => void): void {
  visit(k);
  for (let i = 0; i < k.kids.length; i++) forEachBelow(k.kids[i], visit);
}

/** The element with an id, if it is in the tree. */
export function elementOf(id: number): Element | undefined {
  return byId.get(id)?.el;
}

/** The id of the element or of its nearest ancestor in the tree, or 0. */
export function nearestId(el: Element | null, parent: (el: Element) => Element | null): number {
  for (; el; el = parent(el)) {
    const k = known.get(el);
    if (k?.facts) return k.id;
  }
  return 0;
}
