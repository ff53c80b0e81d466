package extract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

// declared is a head with its JSON-LD parsed.
type declared struct {
	Head
	scripts []string          // The valid ones, compacted.
	items   []gjson.Result    // Their top items, and those of their graphs.
	names   map[string]string // Of items, by @id.
}

func newDeclared(head Head) declared {
	d := declared{Head: head, names: map[string]string{}}
	for _, script := range head.JSONLD {
		// Pages wrap JSON in comments and break lines inside its strings.
		start, end := strings.IndexAny(strings.Replace(script, "[CDATA[", "       ", 1), "{["), strings.LastIndexAny(strings.Replace(script, "]]>", "   ", 1), "}]")
		var compact bytes.Buffer
		if start < 0 || end < start || json.Compact(&compact, []byte(snapshot.OneLine(script[start:end+1]))) != nil {
			continue
		}
		d.scripts = append(d.scripts, compact.String())
		for _, item := range gjson.Parse(compact.String()).Array() {
			d.items = append(append(d.items, item), item.Get(`\@graph`).Array()...)
		}
	}
	for _, item := range d.items {
		if id := item.Get(`\@id`).Str; id != "" {
			d.names[id] = plain(item.Get("name"))
		}
	}
	return d
}

// plain returns a JSON string as text. Pages often leave HTML entities in them.
func plain(value gjson.Result) string { return snapshot.OneLine(html.UnescapeString(value.Str)) }

func typesOf(item gjson.Result) (types []string) {
	for _, name := range item.Get(`\@type`).Array() {
		types = append(types, path.Base(name.Str))
	}
	return types
}

// meta returns the content of the first of these meta tags that has any.
func (d declared) meta(names ...string) string {
	for _, name := range names {
		if value := valueOf(d.Meta, name); value != "" {
			return value
		}
	}
	return ""
}

func valueOf(pairs []Pair, name string) string {
	for _, pair := range pairs {
		if strings.EqualFold(pair.Name, name) && snapshot.OneLine(pair.Value) != "" {
			return snapshot.OneLine(pair.Value)
		}
	}
	return ""
}

func (r *reader) metadata() (*pb.Reading, error) {
	head, err := r.head()
	if err != nil {
		return nil, err
	}
	d := newDeclared(head)
	data := &pb.Metadata{
		Title: snapshot.OneLine(r.root.Name), Url: address(r.root.URL), Language: snapshot.OneLine(head.Lang), JsonLd: d.scripts,
		Description: d.meta("description", "og:description"), Canonical: cmp.Or(valueOf(head.Links, "canonical"), d.meta("og:url")),
		Links: properties(head.Links),
	}
	for _, property := range properties(head.Meta) {
		namespace, _, _ := strings.Cut(property.Name, ":")
		switch {
		case strings.Contains(property.Name, "csrf"), strings.Contains(property.Name, "xsrf"), strings.Contains(property.Name, "token"):
			// These are a login's secrets, and say nothing of the page.
		case namespace != property.Name && slices.Contains([]string{"og", "article", "book", "profile", "product", "music", "video"}, namespace):
			data.OpenGraph = append(data.OpenGraph, property)
		default:
			data.Meta = append(data.Meta, property)
		}
	}
	if invalid := len(head.JSONLD) - len(d.scripts); invalid > 0 {
		r.note("Left out as invalid or too long: %s.", snapshot.Counted(invalid, "JSON-LD script"))
	}
	if !r.wholePage() {
		r.note("Metadata is the whole page's, whatever the target.")
	}
	return &pb.Reading{Text: r.formatMetadata(data), Form: &pb.Reading_Metadata{Metadata: data}}, nil
}

func properties(pairs []Pair) (list []*pb.Property) {
	for _, pair := range pairs {
		if name, value := strings.ToLower(snapshot.OneLine(pair.Name)), snapshot.OneLine(pair.Value); name != "" && value != "" {
			list = append(list, &pb.Property{Name: name, Value: value})
		}
	}
	return list
}

func (r *reader) formatMetadata(data *pb.Metadata) string {
	var members, cut []string
	for _, member := range []Pair{
		{"title", toJSON(data.Title)}, {"url", toJSON(data.Url)}, {"language", toJSON(data.Language)},
		{"description", toJSON(data.Description)}, {"canonical", toJSON(data.Canonical)}, {"open_graph", propertiesJSON(data.OpenGraph)},
		{"json_ld", "[" + strings.Join(data.JsonLd, ",") + "]"}, {"meta", propertiesJSON(data.Meta)}, {"links", propertiesJSON(data.Links)},
	} {
		if len(member.Value) == len(`""`) {
			continue
		}
		members = append(members, toJSON(member.Name)+":"+member.Value)
		if !r.fits("{" + strings.Join(members, ",\n") + "}") {
			members, cut = members[:len(members)-1], append(cut, member.Name)
		}
	}
	if cut != nil {
		r.note("max_tokens left out %s; raise it to see them.", strings.Join(cut, ", "))
	}
	return "{" + strings.Join(members, ",\n") + "}"
}

// propertiesJSON makes an object, in which a repeated name has an array.
func propertiesJSON(list []*pb.Property) string {
	object := map[string]any{}
	for _, property := range list {
		switch held := object[property.Name].(type) {
		case string:
			object[property.Name] = []string{held, property.Value}
		case []string:
			object[property.Name] = append(held, property.Value)
		default:
			object[property.Name] = property.Value
		}
	}
	return toJSON(object)
}
