package media

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxClasses bounds the list that a few numbered lines can ask for.
const maxClasses = 1 << 22

// Labels name a model's classes. The zero value names none.
type Labels struct {
	// Names holds the name of each class. It is empty for a class that has none.
	Names []string
	// Shift is 1 if the file lacked the model's background class, -1 if it had one that the model
	// lacks, and otherwise 0. Names is already corrected for it.
	Shift int
}

// Name returns the name of a class, or "" if it has none.
func (l Labels) Name(class int) string {
	if class < 0 || class >= len(l.Names) {
		return ""
	}
	return l.Names[class]
}

// ParseLabels reads a label file for a model that has the given number of classes, or 0 if that is not
// known. The file has a name on each line, or a class number and a name; or it is a JSON list or
// object, or a CSV table with an index column. A count that is off by a leading background class is
// corrected, and any other that does not fit is an error.
func ParseLabels(data []byte, classes int) (Labels, error) {
	lines, err := labelLines(data)
	if err != nil {
		return Labels{}, err
	}
	entries := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" || strings.HasPrefix(line, "# ") })
	// Names such as "20 mph" look numbered too, but their numbers are not the model's classes.
	if names, ok := byNumber(entries); ok && (len(lines) != classes || len(names) <= classes+1) {
		return fitNumbered(names, len(entries), classes)
	}
	if len(lines) == classes || classes <= 0 {
		return Labels{Names: lines}, nil
	}
	if labels, err := fit(entries, classes); err == nil {
		return labels, nil
	}
	return fit(lines, classes)
}

// byNumber places each name at its number, if every line has a number of its own.
func byNumber(lines []string) (names []string, ok bool) {
	for _, line := range lines {
		rest := strings.TrimLeft(line, "0123456789")
		class, err := strconv.Atoi(line[:len(line)-len(rest)])
		name := strings.TrimLeft(rest, " \t\u00a0:,;=.)")
		isFraction := strings.HasPrefix(rest, ".") && strings.IndexAny(rest, "0123456789") == 1
		if err != nil || class >= maxClasses || name == rest || name == "" || isFraction {
			return nil, false
		}
		if class >= len(names) {
			names = append(names, make([]string, class+1-len(names))...)
		}
		if names[class] != "" {
			return nil, false
		}
		names[class] = unquote(name)
	}
	return names, len(names) > 0
}

func fitNumbered(names []string, named, classes int) (Labels, error) {
	switch hasGaps := named < len(names); {
	case classes <= 0, len(names) == classes, hasGaps && len(names) < classes:
		return Labels{Names: names}, nil
	case len(names) > classes+1 || len(names) > classes && !isBackground(names[0]):
		return Labels{}, fmt.Errorf("the labels are numbered up to %d, and the model has %d classes", len(names)-1, classes)
	}
	return fit(names, classes)
}

func fit(names []string, classes int) (Labels, error) {
	switch {
	case len(names) == classes:
		return Labels{Names: names}, nil
	case len(names) == classes+1 && isBackground(names[0]):
		return Labels{Names: names[1:], Shift: -1}, nil
	case len(names) == classes-1 && len(names) > 0 && !isBackground(names[0]):
		return Labels{Names: append([]string{"background"}, names...), Shift: 1}, nil
	}
	return Labels{}, fmt.Errorf("the file has %d labels, and the model has %d classes", len(names), classes)
}

func isBackground(name string) bool {
	name = strings.ToLower(strings.Trim(name, "_?<>[] "))
	return slices.Contains([]string{"", "bg", "dummy", "none", "n/a", "unlabeled", "unlabelled", "unknown"}, name) ||
		strings.HasPrefix(name, "background")
}
