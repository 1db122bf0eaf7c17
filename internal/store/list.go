package store

import (
	"database/sql/driver"
	"strings"
)

// Paths is a list of paths in one column. None holds a NUL, so that separates them.
type Paths []string

// Value implements driver.Valuer.
func (p Paths) Value() (driver.Value, error) {
	return append([]byte{}, strings.Join(p, "\x00")...), nil
}

// Scan implements sql.Scanner.
func (p *Paths) Scan(value any) error {
	data, _ := value.([]byte)
	*p = append(Paths{}, strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })...)
	return nil
}
