// Package lazy puts off work that would otherwise be done as the program
// starts. Most commands end within milliseconds, and need none of it.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a constant pattern on its first call.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
