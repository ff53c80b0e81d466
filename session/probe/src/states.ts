// The states of an element. The numbers are those of State in tree.proto.
import { matches, parentOf } from './dom';

export const enum State {
  Disabled = 1 << 1, Checked = 1 << 2, Mixed = 1 << 3, Pressed = 1 << 4, Selected = 1 << 5, Expanded = 1 << 6,
  Collapsed = 1 << 7, Required = 1 << 8, Readonly = 1 << 9, Invalid = 1 << 10, Focused = 1 << 11, Current = 1 << 12,
  Modal = 1 << 13, Busy = 1 << 14, Clickable = 1 << 15, Editable = 1 << 16, Scrollable = 1 << 17, Hidden = 1 << 18,
  AriaHidden = 1 << 19, Inert = 1 << 20, Block = 1 << 21, Preformatted = 1 << 22, Struck = 1 << 24, TopLayer = 1 << 25,
}

const TRUE_STATES = new Map<string, State>([
  ['aria-checked', State.Checked], ['aria-pressed', State.Pressed], ['aria-selected', State.Selected], ['aria-expanded', State.Expanded],
  ['aria-required', State.Required], ['aria-readonly', State.Readonly], ['aria-modal', State.Modal], ['aria-busy', State.Busy],
  ['aria-disabled', State.Disabled], ['aria-hidden', State.AriaHidden],
]);
const UNTYPED_INPUTS = new Set(['button', 'checkbox', 'color', 'file', 'image', 'radio', 'range', 'reset', 'submit']);

/** The state that one aria-* attribute declares. */
export function declaredState(name: string, value: string): number {
  const word = value.toLowerCase();
  if (name === 'aria-invalid' || name === 'aria-current') {
    return !word || word === 'false' ? 0 : name === 'aria-invalid' ? State.Invalid : State.Current;
  }
  if (word === 'true') return TRUE_STATES.get(name) ?? 0;
  if (word === 'mixed' && (name === 'aria-checked' || name === 'aria-pressed')) return State.Mixed;
  return word === 'false' && name === 'aria-expanded' ? State.Collapsed : 0;
}

function fieldStates(el: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement): number {
  let states = (el.required ? State.Required : 0) | (matches(el, ':user-invalid') ? State.Invalid : 0);
  if (el instanceof HTMLSelectElement) return states;
  if (!UNTYPED_INPUTS.has(el.type)) states |= el.readOnly ? State.Readonly : State.Editable;
  if (el instanceof HTMLInputElement && (el.type === 'checkbox' || el.type === 'radio')) {
    states |= el.indeterminate && el.type === 'checkbox' ? State.Mixed : el.checked ? State.Checked : 0;
  }
  return states;
}

const disabled = (el: Element): number => (matches(el, ':disabled') ? State.Disabled : 0);

/** The states that HTML itself gives the element. */
export function nativeStates(el: Element, tag: string): number {
  switch (tag) {
    case 'input': case 'textarea': case 'select':
      return el instanceof HTMLElement ? disabled(el) | fieldStates(el as HTMLInputElement) : 0;
    case 'button':
      return disabled(el);
    case 'option':
      return disabled(el) | ((el as HTMLOptionElement).selected ? State.Selected : 0);
    case 'summary': {
      const details = parentOf(el);
      return details instanceof HTMLDetailsElement ? (details.open ? State.Expanded : State.Collapsed) : 0;
    }
    case 'dialog':
      return matches(el, ':modal') ? State.Modal | State.TopLayer : 0;
  }
  return 0;
}
