// The one way to reach Go without being asked.
declare const tabwireTell: (payload: string) => void;

/** Sends a part of a report or, with an empty payload, word that the page has changed. */
export const tellGo = (payload: string): void => tabwireTell(payload);
