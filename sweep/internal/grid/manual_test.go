package grid

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/sweep/internal/network"
)

var (
	code  = regexp.MustCompile("`([^`]+)`")
	token = regexp.MustCompile(`[\w.:+-]*\w`)
)

// defaultsIn reads the tables of a page that list keys. It gives, for each key, the words of the Default column in its rows.
func defaultsIn(page string) map[string][]string {
	defaults, keyColumn, defaultColumn := map[string][]string{}, -1, -1
	for line := range strings.Lines(page) {
		cells := strings.Split(strings.ReplaceAll(line, `\|`, ""), "|")
		if header := slices.Index(cells, " Default "); header >= 0 || len(cells) == 1 {
			keyColumn, defaultColumn = max(slices.Index(cells, " Key "), slices.Index(cells, " `[network]` ")), header
		} else if keyColumn >= 0 {
			names, values := code.FindAllStringSubmatch(cells[keyColumn], -1), []string{cells[defaultColumn]}
			if len(names) > 1 { // as in "`rate`, `momentum` | 0.01, 0"
				values = strings.Split(values[0], ",")
			}
			for i, name := range names {
				defaults[name[1]] = append(defaults[name[1]], token.FindAllString(values[i], -1)...)
			}
		}
	}
	return defaults
}

func TestTheManualAgreesWithTheDeclarations(t *testing.T) {
	g := &Grid{Networks: network.NewCatalogue(nil), Training: methods.NewCatalogue(nil, nil)}
	for table, path := range map[string]string{"network": "../../../docs/spec.md", "train": "../../../docs/methods.md"} {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		defaults := defaultsIn(string(page))
		for name := range defaults {
			if d := g.find(name); d == nil || d.table != table {
				t.Errorf("%s lists %s, which is no key of [%s]", path, name, table)
			}
		}
		for _, d := range g.keys() {
			if d.table == table {
				for _, k := range d.keys {
					checkKey(t, k, string(page), defaults[k.Name])
				}
			}
		}
	}
}

func checkKey(t *testing.T, k *key.Key, page string, documented []string) {
	t.Helper()
	for _, word := range append([]string{k.Name}, k.Options...) {
		if !regexp.MustCompile("`\"?" + word + "\"?`").MatchString(page) {
			t.Errorf("the manual lacks `%s`, of the key %s", word, k.Name)
		}
	}
	values := []any{k.Default}
	for _, exception := range k.Exceptions {
		values = append(values, exception.Default)
	}
	for _, value := range values {
		if value == nil {
			continue
		}
		if err := k.Check(value); err != nil {
			t.Errorf("the default of %s %v", k.Name, err)
		}
		if !slices.ContainsFunc(documented, func(word string) bool {
			number, err := strconv.ParseFloat(word, 64)
			return word == fmt.Sprint(value) || err == nil && number == value
		}) {
			t.Errorf("%s's key %s has the default %v, and the manual gives %q", k.Owner, k.Name, value, documented)
		}
	}
}
