package session

import (
	"fmt"
	"math"

	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

// check walks a request, and keeps the first fault with the path of its field.
type check struct {
	path  string // Of the message in hand, ending in a dot unless empty.
	fault **InvalidError
}

func firstFault(walk func(check)) *InvalidError {
	var fault *InvalidError
	walk(check{fault: &fault})
	return fault
}

func validate(walk func(check)) error {
	if fault := firstFault(walk); fault != nil {
		return fault
	}
	return nil
}

func (c check) in(field string) check { return check{c.path + field + ".", c.fault} }

func (c check) ok() bool { return *c.fault == nil }

func (c check) that(holds bool, field, format string, args ...any) {
	if !holds && c.ok() {
		*c.fault = &InvalidError{c.path + field, fmt.Sprintf(format, args...)}
	}
}

func (c check) optional(field, value string, maxBytes int) {
	c.that(len(value) <= maxBytes, field, "is %d bytes long, and the limit is %d", len(value), maxBytes)
}

func (c check) required(field, value string, maxBytes int) {
	c.that(value != "", field, "is required")
	c.optional(field, value, maxBytes)
}

func (c check) atMost(field string, value, limit uint32) {
	c.that(value <= limit, field, "is %d, and the limit is %d", value, limit)
}

func (c check) count(field string, n, least, most int) {
	c.that(least <= n && n <= most, field, "has %d entries, and must have from %d to %d", n, least, most)
}

func (c check) enum(field string, value protoreflect.Enum) {
	c.that(value.Descriptor().Values().ByNumber(value.Number()) != nil, field, "has the unknown value %d", value.Number())
}

func (c check) budget(field string, tokens uint32) {
	c.that(tokens == 0 || tokens >= snapshot.LeastTokens, field, "is %d, and must be at least %d", tokens, snapshot.LeastTokens)
}

var namePattern = lazy.Regexp(`^[A-Za-z0-9._-]*$`)

func (c check) name(field, value string) {
	c.optional(field, value, maxNameBytes)
	c.that(c.ok() && namePattern().MatchString(value), field, `may hold only ASCII letters, digits, ".", "_" and "-"`)
}

func (c check) optionalTarget(field, value string) {
	if c.optional(field, value, maxTargetBytes); value != "" && c.ok() {
		_, err := snapshot.ParseTarget(value)
		c.that(err == nil, field, "%v", err)
	}
}

func (c check) target(field, value string) {
	c.that(value != "", field, "is required")
	c.optionalTarget(field, value)
}

// place checks a choice between a target and a point.
func (c check) place(targetField, target, pointField string, point *pb.Point) {
	c.that((target == "") != (point == nil), targetField, "exactly one of %s and %s is required", targetField, pointField)
	c.optionalTarget(targetField, target)
	c.point(pointField, point)
}

func (c check) point(field string, point *pb.Point) {
	onScreen := func(pixels float64) bool { return pixels >= 0 && !math.IsInf(pixels, 0) }
	c.in(field).that(onScreen(point.GetX()), "x", "must be within the viewport")
	c.in(field).that(onScreen(point.GetY()), "y", "must be within the viewport")
}

// chosen returns the name of the field that is set in a message's oneof, or "".
func chosen(message protoreflect.ProtoMessage, oneof protoreflect.Name) string {
	m := message.ProtoReflect()
	if field := m.WhichOneof(m.Descriptor().Oneofs().ByName(oneof)); field != nil {
		return string(field.Name())
	}
	return ""
}

// chosenMessage returns the message that is set in a oneof of messages, or nil.
func chosenMessage(message protoreflect.ProtoMessage, oneof protoreflect.Name) protoreflect.ProtoMessage {
	m := message.ProtoReflect()
	if field := m.WhichOneof(m.Descriptor().Oneofs().ByName(oneof)); field != nil {
		return m.Get(field).Message().Interface()
	}
	return nil
}
