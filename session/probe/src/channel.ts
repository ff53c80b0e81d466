// The events that pass between the shim and the probe. They are dispatched on
// `performance`: both worlds share it, document.open() leaves its listeners
// alone, and since it is no node, relatedTarget is not retargeted out of a
// closed shadow root.

/** Probe to shim. detail is a Question. */
export const ASK = 'CHANNEL_NAME?';
/** Shim to probe. detail lists the pending work, a line each. */
export const PENDING = 'CHANNEL_NAME:pending';
/** Shim to probe: the last pending work has ended. */
export const IDLE = 'CHANNEL_NAME:idle';
/** Shim to probe. relatedTarget has a listener for clicks. */
export const LISTENS = 'CHANNEL_NAME:listens';
/** Shim to probe. relatedTarget is a new shadow root. */
export const SHADOW = 'CHANNEL_NAME:shadow';
/** Shim to probe: script has changed a style sheet. */
export const RESTYLED = 'CHANNEL_NAME:restyled';
/** Shim to probe. relatedTarget owns a sheet whose rules script can now change. */
export const SCRIPTED = 'CHANNEL_NAME:scripted';

export type Question = 'begin' | 'end' | 'pending';
