package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const mostPrintedOptions = 20

func (r *reader) forms() (*pb.Reading, error) {
	loose := &pb.Form{}
	forms := &pb.Forms{}
	var visit func(n *node, form *pb.Form, document, group string)
	visit = func(n *node, form *pb.Form, document, group string) {
		switch {
		case n.Role == snapshot.RoleDocument:
			form, document, group = loose, n.URL, ""
		case isForm(n):
			form = newForm(n, document)
			forms.Forms = append(forms.Forms, form)
		case (n.Role == "group" || n.Role == "radiogroup") && n.Name != "":
			group = snapshot.Clip(snapshot.OneLine(n.Name), mostBylineBytes)
		case isField(n), n.Role == "button" && (form != loose || n.Attr("type") == "submit"):
			form.Fields = append(form.Fields, newField(n, group))
			// An older kind of combobox wraps the box that takes the text.
			if n.Role != "combobox" || n.Tag == "select" {
				return
			}
		}
		for _, child := range n.Children {
			visit(child, form, document, group)
		}
	}
	visit(cmp.Or(r.around(isForm), r.scope), loose, r.around(hasRole(snapshot.RoleDocument)).URL, "")
	forms.Forms = slices.DeleteFunc(append(forms.Forms, loose), func(form *pb.Form) bool { return len(form.Fields) == 0 })
	if len(forms.Forms) == 0 {
		return nil, r.nothing("form or field", "one may open after a click; a snapshot shows the controls")
	}
	var lines []string
	for _, form := range forms.Forms {
		lines = append(lines, formLine(form))
		group := ""
		for _, field := range form.Fields {
			if field.Group != group && field.Group != "" {
				lines = append(lines, " group "+snapshot.Quote(field.Group))
			}
			group = field.Group
			lines = append(lines, fieldLine(field))
		}
	}
	return &pb.Reading{Text: r.fitItems("line", "", lines, "\n", ""), Form: &pb.Reading_Forms{Forms: forms}}, nil
}

func isForm(n *node) bool { return n.Tag == "form" || n.Role == "form" }

func newForm(n *node, document string) *pb.Form {
	method := strings.ToLower(n.Attr("method"))
	if method != "post" && method != "dialog" {
		method = "get"
	}
	return &pb.Form{
		Ref: uint64(n.Ref), Name: snapshot.OneLine(cmp.Or(n.Name, n.Attr("name"), n.Attr("id"))), Action: resolve(document, n.Attr("action")), Method: method,
	}
}

func newField(n *node, group string) *pb.FormField {
	attr := func(name string) string { return snapshot.OneLine(n.Attr(name)) }
	field := &pb.FormField{
		Ref: uint64(n.Ref), Role: n.Role, Label: snapshot.OneLine(n.Name), Value: cleanSpaced(n.Value), Group: group,
		Name: attr("name"), Type: attr("type"), Placeholder: attr("placeholder"), Autocomplete: attr("autocomplete"),
	}
	if n.States.Has(snapshot.Editable) && len(n.Children) > 0 {
		field.Role, field.Value = "textbox", strings.Join(linesOf(n), "\n")
	}
	for _, state := range []pb.State{
		pb.State_STATE_DISABLED, pb.State_STATE_CHECKED, pb.State_STATE_REQUIRED, pb.State_STATE_READONLY, pb.State_STATE_INVALID,
	} {
		if n.States.Has(1 << state) {
			field.States = append(field.States, state)
		}
	}
	for _, option := range outermost(n, hasRole("option")) {
		field.Options = append(field.Options, snapshot.OneLine(option.Name))
	}
	return field
}

func formLine(form *pb.Form) string {
	if form.Ref == 0 {
		return "in no form"
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", labelled("form", form.Name, form.Ref), form.Method, form.Action))
}

func labelled(role, name string, ref uint64) string {
	if name != "" {
		role += " " + snapshot.Quote(name)
	}
	return role + " " + snapshot.Ref(ref).String()
}

func fieldLine(field *pb.FormField) string {
	words := []string{" " + labelled(field.Role, field.Label, field.Ref)}
	if field.Group != "" {
		words[0] = " " + words[0]
	}
	if field.Value != "" {
		words = append(words, "= "+snapshot.Quote(field.Value))
	}
	for _, attr := range []Pair{{"name", field.Name}, {"type", field.Type}, {"placeholder", field.Placeholder}, {"autocomplete", field.Autocomplete}} {
		if attr.Value != "" && attr.Value != field.Role && attr.Value != field.Label && attr != (Pair{"type", "text"}) {
			words = append(words, attr.Name+"="+snapshot.Quote(attr.Value))
		}
	}
	for _, state := range field.States {
		words = append(words, strings.ToLower(strings.TrimPrefix(state.String(), "STATE_")))
	}
	if len(field.Options) > 0 {
		var options []string
		for _, option := range field.Options[:min(len(field.Options), mostPrintedOptions)] {
			options = append(options, snapshot.Quote(option))
		}
		words = append(words, "options: "+listed(options, len(field.Options)))
	}
	return strings.Join(words, " ")
}
