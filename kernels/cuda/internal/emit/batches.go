package emit

import (
	"fmt"

	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

func (p *printer) batches(s *program.Batches) {
	p.block("", func() {
		if p.Shuffled() {
			p.line("const Order order(reinterpret_cast<const int *>(global(launch->constants) + %d),", len(p.Constants)*p.Vector)
			p.line("                  stream_key(team.slot->job.seed, %d, epochs()));", program.ShufflePurpose)
		}
		if p.step != nil {
			p.rowByRow(s)
		} else {
			p.eachBatch(func() { p.body(s.Body) })
		}
	})
}

func (p *printer) eachBatch(body func()) {
	size := p.Recipe.BatchRows()
	p.line("#pragma unroll 1")
	p.block(fmt.Sprintf("for (int batch = 0; batch < TRAIN_ROWS; batch += %d)", size), func() {
		p.line("const int batch_rows = TRAIN_ROWS %% %d ? min(%[1]d, TRAIN_ROWS - batch) : %[1]d;", size)
		p.line("%s = batch_rows;", p.name(p.Program.BatchRows))
		body()
	})
}

// rowAt is the address of the data of the row at a position in a part. Batches count through the epoch's order.
func (p *printer) rowAt(part kernels.Part, position string) string {
	if part == kernels.Batch && p.Shuffled() {
		position = "order(" + position + ")"
	}
	return fmt.Sprintf("data + size_t(%d + %s) * ROW_STRIDE", p.FirstRow(part), position)
}
