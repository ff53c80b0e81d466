package page

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/rivo/uniseg"

	"github.com/tabwire/tabwire/snapshot"
)

// key is a key of a US keyboard, or any other character as if it had one.
type key struct {
	input.KeyInfo
	text     string // What it types.
	shifted  bool   // It is typed with Shift held.
	modifier int    // Its bit, if it is a modifier.
}

var namedKeys = sync.OnceValue(func() map[string]key {
	keys := map[string]key{}
	add := func(k input.Key, text string, aliases ...string) {
		info := k.Info()
		if text != " " {
			info.Key = info.Code
		}
		if k.Modifier() != 0 {
			info.Key = strings.TrimSuffix(info.Code, "Left")
		}
		for _, name := range append(aliases, info.Code, info.Key) {
			keys[strings.ToLower(name)] = key{KeyInfo: info, text: text, modifier: k.Modifier()}
		}
	}
	for _, k := range []input.Key{
		input.Backspace, input.Insert, input.Home, input.End, input.PageUp, input.PageDown, input.CapsLock, input.ContextMenu, input.ShiftLeft,
		input.F1, input.F2, input.F3, input.F4, input.F5, input.F6, input.F7, input.F8, input.F9, input.F10, input.F11, input.F12,
	} {
		add(k, "")
	}
	add(input.Enter, "\r", "Return", "\n", "\r", "\r\n")
	add(input.Space, " ", "Spacebar")
	add(input.Tab, "", "\t")
	add(input.Escape, "", "Esc")
	add(input.Delete, "", "Del")
	add(input.ArrowUp, "", "Up")
	add(input.ArrowDown, "", "Down")
	add(input.ArrowLeft, "", "Left")
	add(input.ArrowRight, "", "Right")
	add(input.ControlLeft, "", "Ctrl")
	add(input.AltLeft, "", "Option")
	add(input.MetaLeft, "", "Cmd", "Command")
	keys["controlormeta"] = keys["control"]
	if runtime.GOOS == "darwin" {
		keys["controlormeta"] = keys["meta"]
	}
	return keys
})

func keyNamed(name string) (key, bool) {
	if k, ok := namedKeys()[strings.ToLower(name)]; ok {
		return k, true
	}
	if len(name) == 1 && name[0] > ' ' && name[0] <= '~' {
		_, hasShifted := input.Key(name[0]).Shift()
		return key{KeyInfo: input.Key(name[0]).Info(), text: name, shifted: !hasShifted}, true
	}
	return key{KeyInfo: input.KeyInfo{Key: name}, text: name}, uniseg.GraphemeClusterCount(name) == 1 && !strings.ContainsFunc(name, unicode.IsControl)
}

// parseChord returns the modifiers of a chord such as "Control+Shift+K", and then its key.
func parseChord(chord string) ([]key, error) {
	var keys []key
	for rest := chord; ; {
		name := rest
		// The search starts at 1, since the key can be "+" itself.
		if at := strings.Index(rest[min(1, len(rest)):], "+"); at >= 0 {
			name = rest[:at+1]
		}
		k, ok := keyNamed(name)
		if !ok {
			return nil, fmt.Errorf("%q is not a key: give one character, or a name such as Enter, Tab, Escape or ArrowDown", snapshot.Clip(name, 50))
		}
		if keys = append(keys, k); name == rest {
			return keys, nil
		}
		if k.modifier == 0 {
			return nil, fmt.Errorf("%q is not Alt, Control, Meta or Shift, so it can only come last", name)
		}
		rest = rest[len(name)+1:]
	}
}

// CheckKey returns why a chord cannot be pressed, or nil.
func CheckKey(chord string) error {
	_, err := parseChord(chord)
	return err
}

// editCommands are what macOS expects its applications to do for the page.
var editCommands = map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyX": "cut", "KeyV": "paste", "KeyZ": "undo"}

// chordEvents presses the keys in order, and releases them in reverse.
func chordEvents(keys []key) []proto.InputDispatchKeyEvent {
	var downs, ups []proto.InputDispatchKeyEvent
	held := 0
	for _, k := range keys {
		if held == input.ModifierShift && len(k.text) == 1 && k.text[0] > ' ' {
			if upper, ok := input.Key(k.text[0]).Shift(); ok {
				k, _ = keyNamed(string(rune(upper)))
			}
		}
		if k.shifted && held == 0 {
			held = input.ModifierShift
		}
		up := proto.InputDispatchKeyEvent{
			Type: proto.InputDispatchKeyEventTypeKeyUp, Modifiers: held, Key: k.Key, Code: k.Code, WindowsVirtualKeyCode: k.KeyCode, Location: &k.Location,
		}
		held |= k.modifier
		down := up
		down.Type, down.Modifiers = proto.InputDispatchKeyEventTypeRawKeyDown, held
		if k.text != "" && held&^input.ModifierShift == 0 {
			down.Type, down.Text, down.UnmodifiedText = proto.InputDispatchKeyEventTypeKeyDown, k.text, k.text
		}
		if command := editCommands[k.Code]; runtime.GOOS == "darwin" && command != "" && (held == input.ModifierMeta || held == input.ModifierControl) {
			down.Commands = []string{command}
		}
		downs, ups = append(downs, down), append([]proto.InputDispatchKeyEvent{up}, ups...)
	}
	return append(downs, ups...)
}

// fitsKeyEvent reports whether text is short enough for a key event to carry.
func fitsKeyEvent(text string) bool { return len(utf16.Encode([]rune(text))) < 4 }
