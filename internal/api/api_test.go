// Package api_test holds the public API to the list in testdata, so that it changes only on purpose.
package api_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the list of public names")

// declared lists a file's constants, variables, types and functions, and its methods as Type.Method.
func declared(file *ast.File) (names []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		case *ast.FuncDecl:
			name := node.Name.Name
			if node.Recv != nil {
				name = strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*") + "." + name
			}
			names = append(names, name)
		}
		return false
	})
	return names
}

// publicNames has a line for each name that another module can use, under any build tags.
func publicNames(module fs.FS) (lines []string, err error) {
	err = fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if base := entry.Name(); entry.IsDir() && (base == "internal" || base == "testdata" || base[0] == '.' && name != ".") {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err != nil || file.Name.Name == "main" {
			return err
		}
		for _, declaration := range declared(file) {
			if first, method, isMethod := strings.Cut(declaration, "."); token.IsExported(first) && (!isMethod || token.IsExported(method)) {
				lines = append(lines, path.Dir(name)+" "+declaration+"\n")
			}
		}
		return nil
	})
	slices.Sort(lines)
	return slices.Compact(lines), err
}

func TestThePublicAPIIsAsListed(t *testing.T) {
	const list = "testdata/names.txt"
	names, err := publicNames(os.DirFS("../.."))
	if err == nil && *update {
		err = os.WriteFile(list, []byte(strings.Join(names, "")), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	listed, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(slices.Collect(strings.Lines(string(listed))), names); diff != "" {
		t.Errorf("the public API has changed. If users need that, run `go test ./internal/api -update`; a removal goes in CHANGELOG.md.\n%s", diff)
	}
}
