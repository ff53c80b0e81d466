// Runs in the page's own world, before the page's scripts.
import { LISTENS, RESTYLED, SCRIPTED, SHADOW } from './channel';
import { followCauses } from './shim/causes';
import { after, afterGet, afterSet, apply, tell, tellAbout } from './shim/hooks';
import { reactsInFrames } from './shim/work';

const PRESSES: Record<string, boolean> = { click: true, dblclick: true, mousedown: true, mouseup: true, pointerdown: true, pointerup: true };
const NativeElement = Element;

after(EventTarget.prototype, 'addEventListener', (target, args) => {
  if (PRESSES[args[0]] === true && target instanceof NativeElement) tellAbout(LISTENS, target);
  else if (args[0] === 'scroll') reactsInFrames();
});
for (const type in PRESSES) {
  for (const kind of [HTMLElement, SVGElement]) afterSet(kind.prototype, `on${type}`, (target, handler) => handler && tellAbout(LISTENS, target));
}

after(Element.prototype, 'attachShadow', (_host, _args, root) => tellAbout(SHADOW, root));

const restyled = (): void => tell(RESTYLED);
const ownerOf = Object.getOwnPropertyDescriptor(StyleSheet.prototype, 'ownerNode')!.get!;
let lastScripted: CSSStyleSheet | undefined;
function scripted(sheet: CSSStyleSheet): void {
  if (sheet !== lastScripted) tellAbout(SCRIPTED, apply(ownerOf, (lastScripted = sheet), []));
}
for (const name of ['cssRules', 'rules']) afterGet(CSSStyleSheet.prototype, name, scripted);
for (const method of ['insertRule', 'addRule', 'deleteRule', 'removeRule', 'replaceSync']) {
  after(CSSStyleSheet.prototype, method, (sheet) => (scripted(sheet), restyled()));
}
for (const kind of [Document, ShadowRoot]) afterSet(kind.prototype, 'adoptedStyleSheets', restyled);
afterSet(StyleSheet.prototype, 'disabled', restyled);

followCauses();
