package store

import (
	"encoding/json"
	"time"
)

// Time is stored as Unix milliseconds and printed as RFC 3339. Zero means never.
type Time int64

// Now is the current time.
func Now() Time { return Time(time.Now().UnixMilli()) }

// Add returns t moved by d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Age is how long ago t was.
func (t Time) Age() time.Duration { return time.Since(t.Local()) }

// Local converts t for display.
func (t Time) Local() time.Time { return time.UnixMilli(int64(t)) }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	return []byte(t.Local().UTC().Format(`"2006-01-02T15:04:05.000Z"`)), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	var parsed time.Time
	err := json.Unmarshal(data, &parsed)
	*t = Time(parsed.UnixMilli())
	return err
}
