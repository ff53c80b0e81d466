// Reads the DOM through its prototypes. A form's fields shadow its properties
// even in an isolated world: with <input name="children">, form.children is that input.

function getter<Self, Key extends keyof Self>(prototype: Self, name: Key): (self: Self) => Self[Key] {
  return method(Object.getOwnPropertyDescriptor(prototype, name)!.get!);
}

/** A bound call costs no frame of its own, which counts in code that runs once a page and is never optimised. */
function method<Args extends unknown[], Result>(native: (...args: Args) => Result): (self: unknown, ...args: Args) => Result {
  return Function.prototype.call.bind(native);
}

const element = Element.prototype;
export const nodeType = getter(Node.prototype, 'nodeType');
export const firstChild = getter(Node.prototype, 'firstChild');
export const nextSibling = getter(Node.prototype, 'nextSibling');
export const parentNode = getter(Node.prototype, 'parentNode');
export const isConnected = getter(Node.prototype, 'isConnected');
export const textContent = getter(Node.prototype, 'textContent');
export const firstElementChild = getter(element, 'firstElementChild');
export const tagOf = getter(element, 'localName');
export const clientWidth = getter(element, 'clientWidth');
export const clientHeight = getter(element, 'clientHeight');
export const scrollWidth = getter(element, 'scrollWidth');
export const scrollHeight = getter(element, 'scrollHeight');
const openShadowRoot = getter(element, 'shadowRoot');

export const attribute: (el: Element, name: string) => string | null = method(element.getAttribute);
export const attributeNames: (el: Element) => string[] = method(element.getAttributeNames);
export const matches = (el: Element, selector: string): boolean => element.matches.call(el, selector);
export const holds = (el: Element, selector: string): boolean => !!element.querySelector.call(el, selector);
export const closest = (el: Element, selector: string): Element | null => element.closest.call(el, selector);
export const boxOf: (el: Element) => DOMRect = method(element.getBoundingClientRect);
export const rectsOf = (el: Element): DOMRect[] => [...element.getClientRects.call(el)];
export const rootOf = (node: Node): Document | ShadowRoot => Node.prototype.getRootNode.call(node) as Document | ShadowRoot;
export const isElement = (node: Node): node is Element => nodeType(node) === Node.ELEMENT_NODE;

const checkVisibility = method(element.checkVisibility);
// With no prototype, the options that are left out are quicker to miss.
const SEEN = { __proto__: null, opacityProperty: true, visibilityProperty: true } as CheckVisibilityOptions;
/** Whether the element has a box, which is neither hidden nor transparent. */
export const isPainted = (el: Element): boolean => checkVisibility(el, SEEN);
export const hasBox: (el: Element) => boolean = checkVisibility;

let closedRoots: WeakMap<Element, ShadowRoot> | undefined;
export const rememberRoot = (root: ShadowRoot): void => void (closedRoots ??= new WeakMap()).set(root.host, root);
export const shadowOf = (el: Element): ShadowRoot | null => openShadowRoot(el) ?? closedRoots?.get(el) ?? null;

/** The children that are rendered in the element's place: its shadow tree's, or what a slot was given. */
export function flatChildren(el: Element, tag: string, shadow = shadowOf(el)): Node[] {
  if (tag === 'slot' && el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children: Node[] = [];
  for (let child = firstChild(shadow ?? el); child; child = nextSibling(child)) children.push(child);
  return children;
}

/** The parent element, or the host above a shadow root. */
export function parentOf(node: Node): Element | null {
  const parent = parentNode(node);
  if (parent instanceof ShadowRoot) return parent.host;
  return parent && isElement(parent) ? parent : null;
}

/** The parent in the rendered tree. assignedSlot would hide the slots of closed roots. */
export function flatParent(node: Node): Element | null {
  const parent = parentOf(node);
  const root = parent && parentNode(node) === parent ? shadowOf(parent) : null;
  if (root) for (const slot of root.querySelectorAll('slot')) if (slot.assignedNodes().includes(node)) return slot;
  return parent;
}

export function isWithin(node: Node | null, ancestor: Element): boolean {
  while (node && node !== ancestor) node = flatParent(node);
  return !!node;
}

export function focusedElement(): Element | null {
  let active = document.activeElement;
  for (let inner; active && (inner = shadowOf(active)?.activeElement); ) active = inner;
  return active === document.body ? null : active;
}

export function elementAt(x: number, y: number): Element | null {
  let hit = document.elementFromPoint(x, y);
  for (let inner; hit && (inner = shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
  return hit;
}

export const WORDS = /[^ \t\n\r\f]/;
// A single space is not matched, so most text is returned as it is.
const SPACES = /[ \t\n\r\f\v]{2,}|[\t\n\r\f\v]/g;
export const collapse = (text: string): string => text.replace(SPACES, ' ');
