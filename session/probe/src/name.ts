// Accessible names, as https://w3c.github.io/accname/ computes them.
import type { Attributes } from './attributes';
import { attribute, closest, collapse, flatChildren, isElement, nodeType, rootOf, tagOf, textContent, WORDS } from './dom';
import { lookOf, type Look } from './look';
import { NAMED_BY_CONTENT, roleOfElement } from './role';
import { valueOf } from './value';

interface Walk {
  visited: Set<Element>;
  /** Inside an aria-labelledby reference, which is not followed twice. */
  referenced: boolean;
  /** The walk began at a hidden element, so hidden content counts. */
  hidden: boolean;
  depth: number;
}

const DEEPEST = 200;
const ENDS = /^ | $/g;
const UNSPOKEN = new Set(['script', 'style', 'noscript', 'template', 'desc']);
const CAPTIONS = new Map([['fieldset', 'legend'], ['table', 'caption'], ['figure', 'figcaption']]);
const LABELABLE = new Set(['input', 'select', 'textarea', 'button', 'meter', 'progress', 'output']);
const DEFAULT_LABELS = new Map([['submit', 'Submit'], ['reset', 'Reset']]);

/** Elements whose text has named another element. */
export const nameSources = new WeakSet<Element>();

// Element.labels walks the whole document for each field.
let labelsByRoot = new Map<Node, Map<Element, Element[]>>();

export function forgetLabels(): void {
  labelsByRoot = new Map();
}

export function labelsOf(el: Element): Element[] {
  const root = rootOf(el);
  let labels = labelsByRoot.get(root);
  if (!labels) {
    labelsByRoot.set(root, (labels = new Map()));
    for (const label of root.querySelectorAll('label')) {
      if (label.control) labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
    }
  }
  return labels.get(el) ?? [];
}

const filled = (text: string | null | undefined): string | undefined => (text && WORDS.test(text) ? text : undefined);

function isHidden(el: Element): boolean {
  const look = lookOf(el);
  return look.absent || look.invisible || !!closest(el, '[aria-hidden=true]');
}

function fromElements(sources: readonly Element[], walk: Walk, referenced: boolean): string | undefined {
  return filled(sources.map((source) => {
    nameSources.add(source);
    if (referenced) walk.visited.delete(source);
    return alternative(source, { ...walk, referenced: referenced || walk.referenced, hidden: isHidden(source) });
  }).join(' '));
}

function embeddedValue(el: Element): string | undefined {
  const role = roleOfElement(el);
  if (role === 'slider' || role === 'spinbutton') return valueOf(el, role);
  if (role !== 'textbox' && role !== 'searchbox' && role !== 'combobox' && role !== 'listbox') return undefined;
  if (LABELABLE.has(tagOf(el))) return valueOf(el, role);
  const chosen = [...el.querySelectorAll('[aria-selected=true]')];
  return (chosen.length || role === 'listbox' ? chosen : [el]).map(textContent).join(' ');
}

function fromHostLanguage(el: Element, tag: string, walk: Walk): string | undefined {
  if (tag === 'img' || tag === 'area') return filled(attribute(el, 'alt'));
  if (tag === 'option' || tag === 'optgroup') return filled((el as HTMLOptionElement).label);
  const labelled = LABELABLE.has(tag) ? fromElements(labelsOf(el), walk, false) : undefined;
  if (labelled) return labelled;
  if (el instanceof HTMLInputElement) {
    if (el.type === 'image') return filled(el.alt) ?? filled(el.value);
    if (el.type === 'button' || DEFAULT_LABELS.has(el.type)) return filled(el.value) ?? DEFAULT_LABELS.get(el.type);
  }
  const captionTag = el instanceof SVGElement ? 'title' : CAPTIONS.get(tag);
  const caption = captionTag && flatChildren(el, tag).filter(isElement).find((child) => tagOf(child) === captionTag);
  if (!caption) return undefined;
  return el instanceof SVGElement ? filled(textContent(caption)) : fromElements([caption], walk, false);
}

function fromContent(el: Element, { tag, before, after, invisible, soleText }: Look, walk: Walk): string {
  if (tag === 'textarea' || tag === 'select' || walk.depth > DEEPEST) return '';
  const heard = walk.hidden || !invisible;
  const children = soleText === undefined ? flatChildren(el, tag).concat(owned(el)) : owned(el);
  let text = (before?.spoken ?? '') + (heard ? soleText ?? '' : '');
  walk.depth++;
  for (let i = 0; i < children.length; i++) {
    const child = children[i];
    if (isElement(child)) {
      const { display, tag: childTag } = lookOf(child);
      const part = alternative(child, walk);
      const flows = (display === 'inline' || display === 'contents' || (display === 'none' && !part)) && childTag !== 'br' && childTag !== 'img' && childTag !== 'svg';
      text += flows ? part : ` ${part} `;
    } else if (nodeType(child) === Node.TEXT_NODE && heard) {
      text += (child as Text).data;
    }
  }
  walk.depth--;
  return text + (after?.spoken ?? '');
}

function owned(el: Element): Element[] {
  const ids = attribute(el, 'aria-owns');
  return ids ? ids.split(/\s+/).flatMap((id) => rootOf(el).getElementById(id) ?? []) : [];
}

function byReference(el: Element, walk: Walk): string | undefined {
  return walk.referenced || attribute(el, 'aria-labelledby') === null ? undefined : fromElements(el.ariaLabelledByElements ?? [], walk, true);
}

/** The text that an element gives to the name of another. */
function alternative(el: Element, walk: Walk): string {
  if (walk.visited.has(el)) return '';
  walk.visited.add(el);
  const look = lookOf(el);
  const { tag, absent, invisible } = look;
  if (UNSPOKEN.has(tag)) return '';
  if (!walk.hidden) {
    if (absent || attribute(el, 'aria-hidden') === 'true') return '';
    if (invisible) return fromContent(el, look, walk);
  }
  if (tag === 'slot') return fromContent(el, look, walk);
  const declared = attribute(el, 'role');
  const own = byReference(el, walk) ?? (declared || LABELABLE.has(tag) ? embeddedValue(el) : undefined) ?? filled(attribute(el, 'aria-label')) ??
    (declared && roleOfElement(el) === 'none' ? undefined : fromHostLanguage(el, tag, walk));
  if (own !== undefined) return own;
  const content = fromContent(el, look, walk);
  return filled(content) ?? filled(attribute(el, 'title')) ?? content;
}

/** Whether the name can change with no change inside the element. */
export const isNamedFromElsewhere = (tag: string, attrs: Attributes): boolean =>
  (LABELABLE.has(tag) && (tag !== 'button' || attrs.id !== undefined)) || attrs['aria-labelledby'] !== undefined || CAPTIONS.has(tag);

export function nameOf(el: Element, look: Look, role: string, attrs: Attributes, hidden: boolean): string {
  const { tag } = look;
  const byContent = NAMED_BY_CONTENT.has(role);
  const declared = (attrs['aria-label'] ?? attrs['aria-labelledby'] ?? attrs.title ?? attrs.alt ?? attrs['aria-placeholder']) !== undefined;
  if (role === 'none' || !(declared || byContent || LABELABLE.has(tag) || CAPTIONS.has(tag) || tag === 'optgroup' || el instanceof SVGElement)) return '';
  const walk: Walk = { visited: new Set<Element>().add(el), referenced: false, hidden, depth: 0 };
  const name = (attrs['aria-labelledby'] === undefined ? undefined : byReference(el, walk)) ?? filled(attrs['aria-label']) ?? fromHostLanguage(el, tag, walk) ??
    (byContent ? filled(fromContent(el, look, walk)) : undefined) ?? filled(attrs.title) ?? filled(attrs.placeholder ?? attrs['aria-placeholder']) ?? '';
  return collapse(name).replace(ENDS, '');
}
