// Describes one element: whether it is seen, what it hands down, and its line in a report.
import { NONE, type Attributes } from './attributes';
import { attribute, boxOf, clientHeight, clientWidth, holds, matches, parentOf, scrollHeight, scrollWidth, tagOf } from './dom';
import type { Look } from './look';
import { nameOf } from './name';
import { field } from './report';
import { CONTROLS, FOCUSABLE } from './role';
import { nativeStates, State } from './states';
import { valueOf } from './value';

/** What an element hands down. The bits that are states keep their numbers. */
export const enum Inherited {
  States = State.Disabled | State.Hidden | State.AriaHidden | State.Inert | State.Struck,
  Pointer = 1 << 26,
  /** Under opacity: 0. */
  Transparent = 1 << 27,
  /** Inside a box of no size that clips its content. */
  Clipped = 1 << 28,
  /** As Clipped, and absolutely placed boxes cannot get out either. */
  Trapped = 1 << 29,
  /** Inside a control that is reported though it is transparent. */
  Reachable = 1 << 30,
  InEditor = State.Editable,
}

const VALUED = new Set(['input', 'textarea', 'select', 'meter', 'progress']);

/** Elements that the shim saw get a listener for clicks. */
export const listening = new WeakSet<Element>();
/** The svg elements that hold such an element. */
export const interactiveDrawings = new WeakSet<Element>();

function isOffScreen(el: Element): boolean {
  const box = boxOf(el);
  return box.top >= innerHeight || box.bottom <= 0 || box.left >= innerWidth || box.right <= 0;
}

/** Whether a transparent element is one that fades in when it is scrolled to. */
export const mayFadeIn = (style: CSSStyleDeclaration): boolean =>
  /opacity|all/.test(style.transitionProperty) && /[1-9]/.test(style.transitionDuration);

// A transparent control that is disabled or hidden from everyone is plumbing, unless it is a box that its label draws.
const USABLE_UNSEEN = `:is(${FOCUSABLE}):is([type=checkbox],[type=radio],:not([aria-hidden=true],:disabled))`;

/** Scripts that test variants of a page keep all of it transparent until they have loaded, or given up. */
export const isCurtain = (el: Element): boolean => (el === document.body || el === document.documentElement) && top === window;

function veils(el: Element, look: Look, role: string, clips: boolean, outer: number): number {
  const { style } = look;
  let veil = outer & (Inherited.Transparent | Inherited.Clipped | Inherited.Trapped | Inherited.Reachable);
  if (!look.painted && !look.absent && style.opacity === '0' && !isCurtain(el) && !(mayFadeIn(style) && isOffScreen(el))) {
    veil = (veil | Inherited.Transparent) & ~Inherited.Reachable;
  }
  if (veil & Inherited.Transparent && CONTROLS.has(role) && matches(el, USABLE_UNSEEN)) veil |= Inherited.Reachable;
  if (veil & Inherited.Clipped) {
    const { position } = style;
    if (position === 'fixed' || (position === 'absolute' && !(veil & Inherited.Trapped))) veil &= ~(Inherited.Clipped | Inherited.Trapped);
    else if (position !== 'static') veil |= Inherited.Trapped;
  }
  if (clips && ((!clientHeight(el) && style.overflowY !== 'visible') || (!clientWidth(el) && style.overflowX !== 'visible'))) {
    // A field or link of no size is still there for the keyboard, and is often drawn by its label.
    if (!CONTROLS.has(role) && role !== 'separator') veil |= style.position === 'static' ? Inherited.Clipped : Inherited.Clipped | Inherited.Trapped;
  }
  return veil;
}

export const clipsContent = ({ tag, display, style, absent }: Look): boolean =>
  !absent && display !== 'inline' && display !== 'contents' && tag !== 'html' && style.overflow !== 'visible' &&
  // The body's overflow is the viewport's, unless the root has its own.
  (tag !== 'body' || getComputedStyle(document.documentElement).overflow !== 'visible');

const isEditor = ({ contenteditable }: Attributes): boolean => contenteditable !== undefined && contenteditable.toLowerCase() !== 'false';

/** A leaf's cursor adds nothing if it is a control, or is under a pointer already. */
export const cursorTells = (role: string, outer: number, isLeaf: boolean): boolean => !isLeaf || !(outer & Inherited.Pointer || CONTROLS.has(role));
export const pointerOf = (style: CSSStyleDeclaration): number => (style.cursor === 'pointer' ? Inherited.Pointer : 0);

export function inheritance(el: Element, look: Look, role: string, attrs: Attributes, clips: boolean, outer: number): number {
  let inner = (outer & (Inherited.States | Inherited.InEditor)) | (attrs.states & Inherited.States) | veils(el, look, role, clips, outer);
  if (look.tag === 'dialog' && matches(el, ':modal')) inner &= ~State.Inert;
  if (attrs.inert !== undefined) inner |= State.Inert;
  if (isEditor(attrs)) inner |= Inherited.InEditor;
  return cursorTells(role, outer, look.soleText !== undefined) ? inner | pointerOf(look.style) : inner;
}

export const isVeiled = (inner: number): boolean =>
  !!(inner & Inherited.Clipped) || (!!(inner & Inherited.Transparent) && !(inner & Inherited.Reachable));

export function scrolls(el: Element, tag: string, style: CSSStyleDeclaration): boolean {
  if (tag === 'textarea' || tag === 'select') return false;
  const scrollable = (overflow: string): boolean => overflow === 'auto' || overflow === 'scroll';
  return (scrollable(style.overflowY) && scrollHeight(el) > clientHeight(el) + 1) || (scrollable(style.overflowX) && scrollWidth(el) > clientWidth(el) + 1);
}

/** Whether an element's listener is there for what it holds, as an app's root's is. */
const delegates = (el: Element): boolean => holds(el, parentOf(el) === document.body ? FOCUSABLE : 'main,nav,h1,form');

export function statesOf(el: Element, look: Look, role: string, attrs: Attributes, clips: boolean, outer: number, inner: number): number {
  const { tag } = look;
  let states = attrs.states | nativeStates(el, tag) | (inner & Inherited.States & ~State.Disabled);
  if (isEditor(attrs) && !(outer & Inherited.InEditor)) states |= State.Editable;
  if (attrs.popover !== undefined && matches(el, ':popover-open')) states |= State.TopLayer;
  if (clips && scrolls(el, tag, look.style)) states |= State.Scrollable;
  if (CONTROLS.has(role)) return states | (inner & State.Disabled);
  const invites = (inner & ~outer & Inherited.Pointer) || ((attrs.listens || listening.has(el)) && !delegates(el)) ||
    (attrs.tabindex !== undefined && Number(attrs.tabindex) >= 0) || attrs.draggable === 'true';
  // A label's control has the ref, unless it is hidden and the label stands in for it.
  const standsAside = tag === 'html' || tag === 'body' || tag === 'iframe' || !!(states & State.Editable);
  const control = tag === 'label' ? (el as HTMLLabelElement).control : null;
  if (control ? !control.checkVisibility({ visibilityProperty: true }) : invites && !standsAside) {
    states |= State.Clickable | (inner & State.Disabled) | (control ? nativeStates(control, control.localName) & ~State.Editable : 0);
  }
  return states;
}

function urlOf(el: Element, tag: string, role: string): string {
  let url: unknown = '';
  if (role === 'link') url = (el as HTMLAnchorElement).href;
  else if (tag === 'img' || role === 'iframe') url = (el as HTMLImageElement).src;
  else if (tag === 'html') url = location.href;
  return typeof url !== 'string' || url.startsWith('data:') ? '' : url;
}

function levelOf(tag: string, role: string, { 'aria-level': level }: Attributes): number {
  const declared = level ? parseInt(level) : 0;
  if (declared > 0) return Math.min(declared, 99);
  return role === 'heading' ? Number(/^h([1-6])$/.exec(tag)?.[1] ?? 2) : 0;
}

const ICON = /(?:^|[\s#_-])(?:fa|bi|mdi|glyphicon|lucide|feather|octicon|icon)[-_]+(?!(?:solid|regular|light|brands|fw|lg|sm|xs|\dx|button|btn|only|wrapper)\b)([a-z][a-z-]{1,30})/;

/** What an icon font or sprite calls the picture in a control that has no name. */
function iconOf(el: Element): string {
  const parts = [el, ...[...el.querySelectorAll('i,span,svg,use')].slice(0, 4)];
  return ICON.exec(parts.map((part) => `${attribute(part, 'class')} ${tagOf(part) === 'use' ? attribute(part, 'href') : ''}`).join(' '))?.[1] ?? '';
}

/** The element's report fields, from its role on. */
export function factsOf(el: Element, look: Look, role: string, attrs: Attributes, states: number): string {
  const tag = role === 'document' ? 'html' : look.tag;
  if (role === 'generic' && attrs === NONE && !(states & State.Clickable)) return `generic\t${tag}\t${states}\t0\t\t\t`;
  const name = tag === 'html' ? document.title : nameOf(el, look, role, attrs, !!(states & State.Hidden));
  const icon = !name && (role === 'button' || role === 'link') ? iconOf(el) : '';
  const value = VALUED.has(tag) || attrs['aria-valuenow'] !== undefined ? valueOf(el, role) : '';
  return `${role}\t${tag}\t${states}\t${levelOf(tag, role, attrs)}\t${field(name)}\t${field(value)}\t${field(urlOf(el, tag, role))}${attrs.fields}${icon && `\ticon\t${icon}`}`;
}

/** The states of the text directly in an element, or undefined if it cannot be seen. */
export function textStates(style: CSSStyleDeclaration, display: string): number | undefined {
  if (style.fontSize === '0px' || (display !== 'inline' && style.contentVisibility === 'hidden')) return undefined;
  // Transparent letters can still show a background or a shadow.
  const { color } = style;
  if (color.endsWith(', 0)') && color.startsWith('rgba') && style.backgroundClip !== 'text' && style.textShadow === 'none' &&
    style.webkitTextFillColor === color && style.backgroundImage === 'none') return undefined;
  return (style.whiteSpaceCollapse === 'collapse' ? 0 : State.Preformatted) | (style.textDecorationLine.includes('line-through') ? State.Struck : 0);
}
