package jsonl

import (
	"bytes"

	"github.com/valyala/fastjson"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// kinds is a set of the kinds of value that were seen at one path.
type kinds uint8

const (
	numbers kinds = 1 << iota
	booleans
	texts
	objects
)

func kindOf(v *fastjson.Value) kinds {
	switch v.Type() {
	case fastjson.TypeNumber:
		return numbers
	case fastjson.TypeTrue, fastjson.TypeFalse:
		return booleans
	case fastjson.TypeString:
		return texts
	case fastjson.TypeObject:
		return objects
	}
	return 0
}

// node is a path into the records, such as meta.source, with all that any record has there.
type node struct {
	key string
	// alone holds the kinds of the values that stand in no list, and listed those of the others.
	alone, listed kinds
	hasList       bool
	members       []*node
	places        map[string]int
	// field is the index of the node's column, or -1 if its members have the columns.
	field int
}

// member returns the place of a key among the members, or -1. Records mostly keep one order, so it tries guess first.
func (n *node) member(key []byte, guess int) int {
	if guess < len(n.members) && n.members[guess].key == string(key) {
		return guess
	}
	if place, known := n.places[string(key)]; known {
		return place
	}
	return -1
}

// learn takes in a value at the node's path, and returns how many new paths it has.
func (n *node) learn(v *fastjson.Value, inList bool) (added int) {
	if inList {
		n.listed |= kindOf(v)
	} else {
		n.alone |= kindOf(v)
	}
	switch v.Type() {
	case fastjson.TypeArray:
		n.hasList = true
		for _, item := range v.GetArray() {
			added += n.learn(item, true)
		}
	case fastjson.TypeObject:
		place := -1
		v.GetObject().Visit(func(key []byte, value *fastjson.Value) {
			if place = n.member(key, place+1); place < 0 {
				place = n.addMember(string(key))
				added++
			}
			added += n.members[place].learn(value, inList)
		})
	}
	return added
}

func (n *node) addMember(key string) int {
	if n.places == nil {
		n.places = map[string]int{}
	}
	n.places[key] = len(n.members)
	n.members = append(n.members, &node{key: key, field: -1})
	return len(n.members) - 1
}

// addFields appends the columns of the node's members, whose names start with the prefix.
// A list of objects gives a column of lists for each of their keys, as it does in Parquet.
func (n *node) addFields(fields []source.Field, prefix string, inList bool) []source.Field {
	for _, m := range n.members {
		name := prefix + string(bytes.TrimSpace([]byte(m.key)))
		if m.alone|m.listed == objects {
			fields = m.addFields(fields, name+".", inList || m.hasList)
			continue
		}
		m.field = len(fields)
		fields = append(fields, m.describe(name, inList))
	}
	return fields
}

// describe declares a column's type if all its values have one. Any other column is read as text in a CSV file is.
func (n *node) describe(name string, inList bool) source.Field {
	field := source.Field{Name: name}
	switch {
	case !inList && !n.hasList:
		field.Numeric = n.alone == numbers
		if n.alone == texts {
			field.Type = source.TextType
		}
	case n.alone != 0:
	case !inList && (n.listed == numbers || n.listed == booleans):
		field.NumberList = true
	default:
		field.Tags = true
	}
	return field
}
