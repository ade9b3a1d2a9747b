package media

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// labelLines returns a label file's entries, trimmed, without the blank ones at its end.
func labelLines(data []byte) ([]string, error) {
	text := decodeText(data)
	if strings.Contains(text, "\x00") {
		return nil, errors.New("the file is not text: want one label on each line")
	}
	text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "", "\x1a", "").Replace(text)
	lines, ok := jsonLines(text)
	if !ok {
		lines, ok = tableLines(text)
	}
	if !ok {
		lines = strings.Split(text, "\n")
	}
	for i, line := range lines {
		lines[i] = unquote(strings.TrimSpace(line))
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	if len(lines) == 0 {
		return nil, errors.New("the file holds no labels")
	}
	return lines, nil
}

// decodeText reads UTF-8, UTF-16 with a byte-order mark, and failing those Windows' Western code page.
func decodeText(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return decodeUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return decodeUTF16(data, binary.BigEndian)
	case utf8.Valid(data):
		return string(data)
	}
	beyondLatin1 := []rune("€�‚ƒ„…†‡ˆ‰Š‹Œ�Ž��‘’“”•–—˜™š›œ�žŸ")
	runes := make([]rune, len(data))
	for i, b := range data {
		if runes[i] = rune(b); b >= 0x80 && b < 0xa0 {
			runes[i] = beyondLatin1[b-0x80]
		}
	}
	return string(runes)
}

func decodeUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// unquote removes the quotes that a spreadsheet puts around a cell.
func unquote(cell string) string {
	if len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' {
		return cell
	}
	inside := cell[1 : len(cell)-1]
	if strings.Contains(strings.ReplaceAll(inside, `""`, ""), `"`) {
		return cell
	}
	return strings.ReplaceAll(inside, `""`, `"`)
}

// jsonLines reads a JSON list of names, or an object from class numbers to names or, as Keras has
// it, to lists that end in the name.
func jsonLines(text string) (lines []string, ok bool) {
	if json.Unmarshal([]byte(text), &lines) == nil {
		return lines, true
	}
	var names map[int]any
	if json.Unmarshal([]byte(text), &names) != nil {
		return nil, false
	}
	lines = nil
	for _, class := range slices.Sorted(maps.Keys(names)) {
		value := names[class]
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[len(list)-1]
		}
		name, ok := value.(string)
		if !ok {
			return nil, false
		}
		lines = append(lines, strconv.Itoa(class)+" "+name)
	}
	return lines, true
}

// tableLines reads a CSV file whose header names a first column of class numbers. The last holds names.
func tableLines(text string) (lines []string, ok bool) {
	header, _, _ := strings.Cut(text, "\n")
	at := strings.IndexAny(header, ",;\t")
	if at < 0 || !slices.Contains([]string{"index", "id", "class_id", "classid"}, strings.ToLower(unquote(header[:at]))) {
		return nil, false
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = rune(header[at])
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, false
	}
	for _, row := range rows[1:] {
		lines = append(lines, row[0]+" "+row[len(row)-1])
	}
	return lines, true
}
