package jsonl

import (
	"github.com/valyala/fastjson"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// studio reads Label Studio's export, as https://labelstud.io/guide/task_format describes it.
// Each question's answers lie among the results of each annotation, where no path leads to them.
type studio struct {
	arena fastjson.Arena
	// cancelled counts the annotations by which someone skipped a task.
	cancelled int
}

func isStudioTask(record *fastjson.Value) bool {
	return record.GetObject("data") != nil && annotationsOf(record) != nil
}

func annotationsOf(task *fastjson.Value) *fastjson.Value {
	for _, key := range []string{"annotations", "completions"} { // The second is the name before version 1.
		if list := task.Get(key); list != nil && list.Type() == fastjson.TypeArray {
			return list
		}
	}
	return nil
}

// flatten returns a task's id and data, and for each question the lists of its answers and of who gave them.
// The result is valid until the next call. If s is nil, it is the record itself.
func (s *studio) flatten(task *fastjson.Value) *fastjson.Value {
	if s == nil {
		return task
	}
	s.arena.Reset()
	flat := s.arena.NewObject()
	for _, key := range []string{"id", "data"} {
		if value := task.Get(key); value != nil {
			flat.Set(key, value)
		}
	}
	for _, annotation := range annotationsOf(task).GetArray() {
		if annotation.GetBool("was_cancelled") {
			s.cancelled++
			continue
		}
		for _, result := range annotation.GetArray("result") {
			if answer := s.answerOf(result); answer != nil {
				column := string(result.GetStringBytes("from_name")) + source.AnswersSuffix
				s.push(flat, column, answer)
				s.push(flat, column+source.PeopleSuffix, personOf(annotation))
			}
		}
	}
	return flat
}

// answerOf returns a result's choices or rating, or nil if it is something else, such as a box or a comment.
func (s *studio) answerOf(result *fastjson.Value) *fastjson.Value {
	value := result.Get("value")
	for _, key := range []string{"start", "x", "points"} {
		if value.Exists(key) {
			return nil // It is about a region, not about the task.
		}
	}
	for _, kind := range []string{"choices", "rating"} {
		if value.Exists(kind) {
			return value.Get(kind)
		}
	}
	if !value.Exists("taxonomy") {
		return nil
	}
	// Each choice is a path from the root, and its last name is the label.
	leaves := s.arena.NewArray()
	for _, path := range value.GetArray("taxonomy") {
		if names := path.GetArray(); len(names) > 0 {
			leaves.SetArrayItem(len(leaves.GetArray()), names[len(names)-1])
		}
	}
	return leaves
}

// personOf returns the user's number or, from an export that spells out its users, the address. It may be nil.
func personOf(annotation *fastjson.Value) *fastjson.Value {
	person := annotation.Get("completed_by")
	switch {
	case person.GetObject() == nil:
		return person
	case len(person.GetStringBytes("email")) > 0:
		return person.Get("email")
	}
	return person.Get("id")
}

// push appends to the list under a key. A nil value is null.
func (s *studio) push(object *fastjson.Value, key string, value *fastjson.Value) {
	list := object.Get(key)
	if list == nil {
		list = s.arena.NewArray()
		object.Set(key, list)
	}
	if value == nil {
		value = s.arena.NewNull()
	}
	list.SetArrayItem(len(list.GetArray()), value)
}

// describe is for a file that has been read once.
func (s *studio) describe(src *source.Source) {
	src.Tool = source.LabelStudio
	if s.cancelled > 0 {
		src.Notef("skipped annotations that were cancelled: %d", s.cancelled)
	}
}
