package pipeline

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/models"
)

// settings records how the encoders were fitted. A setting that is left out had its default.
func (o Options) settings() map[string]string {
	s := map[string]string{"seed": strconv.FormatUint(o.Seed, 10), "recode": strconv.FormatBool(!o.NoRecode)}
	if o.Backbone != nil {
		s["backbone"] = "true"
	}
	if o.NoRecode {
		return s
	}
	describe(s, "prior", o.prior())
	if o.Train.Prior != nil {
		s["prior"] = "given"
	}
	describe(s, "encoder", models.MLP{})
	if o.Train.Encoder != nil {
		describe(s, "encoder", o.Train.Encoder)
	}
	o.Train.Seed = 0
	describeFields(s, "train", reflect.ValueOf(o.Train))
	return s
}

// methodSettings records the choices of enhancement.
func (o Options) methodSettings() map[string]string {
	s := make(map[string]string)
	describe(s, "method", o.recipient().Method)
	if o.Known != nil {
		s["known"] = strconv.Itoa(len(o.Known.Rows))
	}
	if o.Sample > 0 {
		s["sample"] = strconv.Itoa(o.Sample)
	}
	return s
}

// describe records a value by its type's name and its fields, so that a caller's own types need no registering.
func describe(settings map[string]string, key string, value any) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		settings[key] = "none"
		return
	}
	settings[key] = strings.ToLower(v.Type().Name())
	if v.Kind() == reflect.Struct {
		describeFields(settings, key, v)
	}
}

// describeFields records a struct's exported numbers, switches and texts that are set. A path keeps only its last part.
func describeFields(settings map[string]string, prefix string, v reflect.Value) {
	for field, value := range v.Fields() {
		if !field.IsExported() || value.IsZero() {
			continue
		}
		key := prefix + "." + strings.ToLower(field.Name)
		value = reflect.Indirect(value)
		switch {
		case value.Kind() == reflect.String && filepath.IsAbs(value.String()):
			settings[key] = filepath.Base(value.String())
		case value.Kind() == reflect.String || value.Kind() == reflect.Bool || value.CanInt() || value.CanUint() || value.CanFloat():
			settings[key] = fmt.Sprint(value)
		}
	}
}
