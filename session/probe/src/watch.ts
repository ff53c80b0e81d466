// Notes what has changed since the last read, and tells Go that something has.
import { tellGo } from './binding';
import { LISTENS, RESTYLED, SCRIPTED, SHADOW } from './channel';
import { scriptedSheets } from './decorated';
import { isElement, parentOf, rememberRoot, shadowOf, tagOf } from './dom';
import { interactiveDrawings, listening } from './facts';
import { rememberPassword } from './value';

/** Past this many dirty elements, reading the whole page is quicker than keeping the list. */
const MOST_DIRTY = 5000;

export const dirt = {
  /** Elements to read again. True if all that is below them must be read too. */
  elements: new Map<Element, boolean>(),
  everything: true,
  /** Elements have come, gone or been tied to others, so names that come from elsewhere may differ. */
  rewired: false,
  /** Something has changed since the whole page was last read. */
  sinceFullRead: true,
};

/** Called with each element whose children or text change. */
export const textWatchers = new Set<(el: Element) => void>();
/** The open and closed shadow roots that reads have come across. */
export const shadowRoots = new Set<ShadowRoot>();

let told = true;

function tell(): void {
  if (told) return;
  told = true;
  tellGo('');
}

export function markDirty(el: Element | null, deep: boolean): void {
  dirt.sinceFullRead = true;
  if (!el || dirt.elements.size >= MOST_DIRTY) dirt.everything = true;
  else if (!dirt.everything && (deep || !dirt.elements.has(el))) dirt.elements.set(el, deep);
  tell();
}

/** Adds an element to the read that is starting, with no claim that it has changed. */
export const readAgain = (el: Element): void => void dirt.elements.set(el, dirt.elements.get(el) ?? false);

const isSheet = (node: Node): boolean => isElement(node) && (tagOf(node) === 'style' || matchesSheetLink(node));
const matchesSheetLink = (el: Element): boolean => el instanceof HTMLLinkElement && el.relList.contains('stylesheet');

function note(records: MutationRecord[]): void {
  const texts = new Set<Element>();
  for (const record of records) {
    const { target } = record;
    const el = target instanceof ShadowRoot ? target.host : isElement(target) ? target : parentOf(target);
    if (!el || isSheet(el)) {
      markDirty(null, true);
    } else if (record.type === 'attributes') {
      if (record.attributeName === 'type' && record.oldValue?.toLowerCase() === 'password') rememberPassword(el);
      dirt.rewired ||= record.attributeName === 'id' || record.attributeName === 'for';
      markDirty(record.attributeName === 'slot' ? parentOf(el) : el, true);
    } else {
      // A host's children are rendered in its slots, somewhere below it.
      markDirty(el, !!shadowOf(el));
      texts.add(el);
      for (const node of record.addedNodes) if (isElement(node)) markDirty(isSheet(node) ? null : node, true);
      dirt.rewired ||= [...record.addedNodes, ...record.removedNodes].some(isElement);
      for (const node of record.removedNodes) if (isSheet(node)) markDirty(null, true);
    }
  }
  for (const el of texts) for (const watcher of textWatchers) watcher(el);
}

const observer = new MutationObserver(note);
const OBSERVED = { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true };

export function observe(root: ShadowRoot): void {
  if (shadowRoots.has(root)) return;
  shadowRoots.add(root);
  observer.observe(root, OBSERVED);
}

export const catchUp = (): void => note(observer.takeRecords());

function onEvent({ type, target }: Event): void {
  if (type === 'load' && target instanceof HTMLLinkElement) markDirty(null, true);
  else if (type.includes('transition') || type.includes('animation')) markDirty(target instanceof Element ? target : null, true);
  else if (target instanceof HTMLObjectElement) markDirty(target, true);
  else if (type !== 'load') tell();
}

/** Starts observing. It waits for the first read, so that parsing a page costs nothing. */
export function watch(): void {
  told = false;
  for (const root of shadowRoots) if (!root.host.isConnected) shadowRoots.delete(root);
  if (!dirt.everything) return;
  // document.open() removes listeners, and leads here.
  observer.observe(document, OBSERVED);
  for (const type of ['load', 'input', 'change', 'focusin', 'toggle', 'transitionend', 'animationend']) document.addEventListener(type, onEvent, true);
  for (const type of ['hashchange', 'popstate', 'resize']) addEventListener(type, tell);
}

export function adoptRoot(root: ShadowRoot): void {
  rememberRoot(root);
  markDirty(root.host, true);
}

export function hearShim(): void {
  const about = (type: string, listener: (node: EventTarget | null) => void): void =>
    performance.addEventListener(type, (event) => listener((event as FocusEvent).relatedTarget));
  about(SHADOW, (root) => root instanceof ShadowRoot && adoptRoot(root));
  about(RESTYLED, () => markDirty(null, true));
  about(SCRIPTED, (owner) => owner instanceof Node && scriptedSheets.add(owner));
  about(LISTENS, (el) => {
    if (!(el instanceof Element) || listening.has(el)) return;
    listening.add(el);
    if (el instanceof SVGElement && el.ownerSVGElement) interactiveDrawings.add(el.ownerSVGElement);
    markDirty(el, false);
  });
}

/** Whether callbacks run at all: in a frame that forbids script, they do not. */
export function canListen(): boolean {
  let heard = false;
  const target = new EventTarget();
  target.addEventListener('test', () => (heard = true));
  target.dispatchEvent(new Event('test'));
  return heard;
}
