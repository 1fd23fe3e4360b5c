package main

import (
	"fmt"
	"math"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/myriad/myriad/internal/document"
)

// note writes a line to standard error.
func note(line string) { fmt.Fprintln(os.Stderr, document.Plain(line)) }

// figure is a number to four digits, or a dash where there is none.
func figure(value float64) string {
	if math.IsNaN(value) {
		return "-"
	}
	if 1e4 <= value && value < 1e9 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.4g", value)
}

// plainEvery is how often progress gets a line where standard error is not a terminal.
const plainEvery = 10 * time.Second

// A progress shows runs a second and the time left: as a bar on a terminal, and as plain lines elsewhere.
type progress struct {
	bar          *progressbar.ProgressBar
	began, shown time.Time
	done         int
}

func (p *progress) update(done, total int) {
	now := time.Now()
	if p.began.IsZero() {
		p.began, p.shown = now, now
		if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
			p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(24),
				progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("runs"),
				progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
		}
	}
	p.done = done
	if p.bar != nil {
		if total != p.bar.GetMax() {
			p.bar.ChangeMax(total)
		}
		_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
	} else if now.Sub(p.shown) >= plainEvery {
		p.shown = now
		line := fmt.Sprintf("%d of %d runs", done, total)
		if rate := float64(done) / now.Sub(p.began).Seconds(); rate > 0 {
			line += fmt.Sprintf(", %s runs/s, %v left", figure(rate), time.Duration(float64(total-done)/rate)*time.Second)
		}
		note(line)
	}
}

// end removes the bar and, if all went well, sums up.
func (p *progress) end(err error) {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	if seconds := time.Since(p.began).Seconds(); p.done > 0 && err == nil {
		note(fmt.Sprintf("trained %s in %.2f s, %s runs/s", counted(p.done, "run"), seconds, figure(float64(p.done)/seconds)))
	}
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
