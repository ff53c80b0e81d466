// Looks elements up in the document and in every shadow root.
import { isElement, shadowOf } from './dom';
import { known } from './known';
import { shadowRoots } from './watch';

const queryAll = (selector: string): Element[] => [document, ...shadowRoots].flatMap((root) => [...root.querySelectorAll(selector)]);

/** The ids of the elements in the tree that match a selector, or null if it is no selector. */
export function query(selector: string): number[] | null {
  try {
    return queryAll(selector).flatMap((el) => (known.get(el)?.facts ? known.get(el)!.id : []));
  } catch {
    return null;
  }
}

/** The one file input that a selector matches. It is usually hidden, and so not in the tree. */
export function fileInput(selector: string): Element | undefined {
  const [first, second] = query(selector) ? queryAll(selector) : [];
  return !second && first instanceof HTMLInputElement && first.type === 'file' ? first : undefined;
}

/**
 * How many nodes the probe can reach, to set against the browser's count. Any more are in closed
 * roots that the parser made or, unless the count is thorough, in open roots that no read has met.
 */
export function countNodes(thorough: boolean): object {
  const top = document.documentElement;
  const roots = thorough ? rootsIn(document) : [...shadowRoots].filter((root) => root.isConnected);
  const nodes = roots.flatMap((root) => [...root.childNodes]).reduce((count, node) => count + sizeOf(node), top ? sizeOf(top) : 0);
  return { nodes, parsed: document.readyState !== 'loading' };
}

/** XPath counts without making a wrapper for each node. The browser leaves processing instructions out. */
const COUNT = 'count(descendant-or-self::node()) - count(descendant::processing-instruction())';
const sizeOf = (node: Node): number =>
  isElement(node) ? document.evaluate(COUNT, node, null, XPathResult.NUMBER_TYPE).numberValue : Number(!(node instanceof ProcessingInstruction));

function rootsIn(root: Document | ShadowRoot): ShadowRoot[] {
  return [...root.querySelectorAll('*')].flatMap((el) => shadowOf(el) ?? []).flatMap((inner) => [inner, ...rootsIn(inner)]);
}
