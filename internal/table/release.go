package table

// Drain yields each row's number, for the last use of a frame. Behind it, it gives the columns' memory back to the
// system, so that a copy of the table takes the place of the frame and does not double it.
func (f *Frame) Drain(yield func(row int) bool) {
	for row := range f.Lines {
		if !yield(row) {
			return
		}
		if row%chunkRows < chunkRows-1 && row < len(f.Lines)-1 {
			continue
		}
		for _, column := range f.Columns {
			if column == nil {
				continue
			}
			chunk := &column.chunks[row/chunkRows]
			if len(*chunk) == chunkRows {
				releasePages(*chunk)
			}
			*chunk = nil
		}
	}
}
