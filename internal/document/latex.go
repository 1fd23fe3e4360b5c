package document

import (
	"bufio"
	"strings"
)

// latexText also covers what the default font encoding would print as another sign, and pairs that would join into one.
// Brackets and stars are in braces, since after \\ they would be read as its arguments.
var latexText = strings.NewReplacer(
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, "`", `\textasciigrave{}`, `"`, `{\ttfamily\char34}`,
	`<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`, `[`, `{[}`, `]`, `{]}`, `*`, `{*}`,
	`--`, `-{}-{}`, `''`, `'{}'{}`, `,,`, `,{},{}`, `±`, `$\pm$`, `×`, `$\times$`,
)

func escapeLaTeX(text string) string {
	if len(text) > 1 && text[0] == '-' && '0' <= text[1] && text[1] <= '9' {
		return "$-$" + escapeLaTeX(text[1:])
	}
	return latexText.Replace(Plain(text))
}

// LaTeX is the [Format] for \input. A table is a float, which shrinks if it is wider than the text.
func LaTeX(w *bufio.Writer, s Section) {
	if s.Rows == nil {
		if s.Title != "" {
			line(w, `\noindent\textbf{`, escapeLaTeX(s.Title), `}\par`)
		}
		writeLaTeXNotes(w, s.Notes)
		return
	}
	line(w, `\begin{table}[htbp] % needs \usepackage{booktabs,graphicx}`)
	line(w, `\centering`)
	line(w, `\caption{`, escapeLaTeX(s.Title), `}`)
	line(w, `\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%`)
	line(w, `\begin{tabular}{l`, strings.Repeat("r", len(s.Rows[0])-1), `}`)
	line(w, `\toprule`)
	for i, row := range s.Rows {
		line(w, joinCells(row, escapeLaTeX, " & "), ` \\`)
		if i == 0 {
			line(w, `\midrule`)
		}
	}
	line(w, `\bottomrule`)
	line(w, `\end{tabular}}\par\smallskip`)
	writeLaTeXNotes(w, s.Notes)
	line(w, `\end{table}`)
}

func writeLaTeXNotes(w *bufio.Writer, notes []string) {
	if notes != nil {
		line(w, `{\footnotesize\raggedright `, joinCells(notes, escapeLaTeX, "\n"), `\par}`)
	}
}
