// Wraps the page's built-ins. What runs after the page's scripts may use only
// what was captured here, since the page can replace any global or method.

/* The wrapped functions are the page's, and take anything. */
export type Native = (this: any, ...args: any[]) => any;

export const { apply } = Reflect;
const { addEventListener, dispatchEvent } = EventTarget.prototype;
const NativeCustomEvent = CustomEvent;
const NativeFocusEvent = FocusEvent;
const channel = performance;

/** Replaces a method. A proxy keeps its name, length and "[native code]". */
export function around(owner: any, name: string, wrapper: (native: Native, self: any, args: any[]) => unknown): void {
  if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply: wrapper });
}

export function after(owner: object, name: string, hook: (self: any, args: any[], result: any) => void): void {
  around(owner, name, (native, self, args) => {
    const result = apply(native, self, args);
    hook(self, args, result);
    return result;
  });
}

const afterAccess = (access: 'get' | 'set') => (owner: object, name: string, hook: (self: any, value: unknown) => void): void => {
  const property = Object.getOwnPropertyDescriptor(owner, name);
  if (!property) return;
  after(property, access, (self, args) => hook(self, args[0]));
  Object.defineProperty(owner, name, property);
};

export const afterGet = afterAccess('get');
export const afterSet = afterAccess('set');

/** Listens ahead of the page's own listeners. */
export function listen(target: EventTarget, type: string, listener: (event: any) => void, once = false): void {
  apply(addEventListener, target, [type, listener, { capture: true, passive: true, once }]);
}

export const hear = (type: string, listener: (event: CustomEvent) => void): void => listen(channel, type, listener);
export const tell = (type: string, detail?: string): void => void apply(dispatchEvent, channel, [new NativeCustomEvent(type, { detail })]);
export const tellAbout = (type: string, relatedTarget: Node): void => void apply(dispatchEvent, channel, [new NativeFocusEvent(type, { relatedTarget })]);
