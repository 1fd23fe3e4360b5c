package grid

// A Usage notes which keys have an effect, as the points of a grid are resolved.
type Usage struct {
	grid *Grid
	// For each method, used holds the keys that any of its points uses, and notFromPreset those of them whose value no preset replaced.
	used, notFromPreset []map[string]bool
}

// NewUsage starts with no key used.
func (g *Grid) NewUsage() *Usage {
	u := &Usage{grid: g}
	for range g.methods() {
		u.used, u.notFromPreset = append(u.used, map[string]bool{}), append(u.notFromPreset, map[string]bool{})
	}
	return u
}

// Add notes the keys that a point turned out to use.
func (u *Usage) Add(point Point, resolved Table) {
	for name := range resolved {
		if _, fromPreset := point.preset[name]; fromPreset {
			u.used[point.Method][name] = true
		} else if !u.notFromPreset[point.Method][name] {
			u.used[point.Method][name], u.notFromPreset[point.Method][name] = true, true
		}
	}
}

// Check refuses a key that no method uses, and a --set that every method overrides in turn.
// The keys of the built-in networks may go unused, as hidden does beside a graph of the user's.
func (u *Usage) Check() error {
	g := u.grid
	for _, d := range g.keys() {
		mustBeUsed, help := d.table == "train" || d.keys[0].Own, d.keys[0].Help
		usedAnywhere, inherited := false, false
		for method, table := range g.methods() {
			_, inMethod := table[d.name]
			if inMethod && mustBeUsed && !u.used[method][d.name] {
				return g.Errorf(g.Locate(method, d.name), "this method does not use it (%s)", help)
			}
			usedAnywhere, inherited = usedAnywhere || u.used[method][d.name], inherited || u.notFromPreset[method][d.name] && !inMethod
		}
		switch path, given := Join(d.table, d.name), g.Train[d.name] != nil || g.Network[d.name] != nil; {
		case given && mustBeUsed && !usedAnywhere:
			return g.Errorf(path, "no method uses it (%s)", help)
		case g.overridden[path] && !inherited:
			return g.Errorf(path, "it would change nothing, because every method has its own value or ignores it; set method.NAME.%s", d.name)
		}
	}
	return nil
}
