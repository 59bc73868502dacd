package table_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/table"
	_ "github.com/go-spl/spl/internal/seeded"
)

func read(text string, options table.Options) (*dataset.Table, error) {
	return table.Read(strings.NewReader(text), "t.csv", options)
}

// describe prints each column's numbers, else its labels, else the row of its first gap.
func describe(t *dataset.Table) string {
	var columns []string
	for _, name := range t.Names() {
		numbers, err := t.Numbers(name)
		cell, _ := errors.AsType[*dataset.CellError](err)
		labels, labelErr := t.Labels(name)
		switch {
		case err == nil:
			columns = append(columns, fmt.Sprint(name, numbers))
		case cell.Problem == dataset.AmbiguousNumber:
			columns = append(columns, name+"[ambiguous]")
		case labelErr == nil:
			columns = append(columns, fmt.Sprintf("%s%q", name, labels))
		default:
			columns = append(columns, fmt.Sprintf("%s[gap in %d of %d]", name, cell.Row, t.Len()))
		}
	}
	return strings.Join(columns, " ")
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestFormsOfOneTable(t *testing.T) {
	const rows = "1.5,2\n-3,4.25\n5,6\n"
	const clean = "a,b\n" + rows
	tabs := strings.ReplaceAll(clean, ",", "\t")
	for name, c := range map[string]struct{ text, note string }{
		"clean":                {clean, ""},
		"no final newline":     {strings.TrimSpace(clean), ""},
		"CRLF":                 {strings.ReplaceAll(clean, "\n", "\r\n"), ""},
		"CR":                   {strings.ReplaceAll(clean, "\n", "\r"), ""},
		"semicolons":           {strings.ReplaceAll(clean, ",", ";"), ""},
		"decimal commas":       {"a;b\n1,5;2\n-3;4,25\n5;6\n", ""},
		"tabs, decimal commas": {"a\tb\n1,5\t2,0\n-3,0\t4,25\n5,0\t6,0\n", ""},
		"quoted commas":        {"a,b\n\"1,5\",2\n-3,\"4,25\"\n5,6\n", ""},
		"tabs":                 {tabs, ""},
		"bars":                 {strings.ReplaceAll(clean, ",", " | "), ""},
		"aligned":              {"   a     b\n 1.5     2\n  -3  4.25\n   5\t6 \n", ""},
		"aligned commas":       {"a b\n1,5 2,0\n-3,0 4,25\n5,0 6,0\n", ""},
		"UTF-8 mark":           {"\ufeff" + clean, ""},
		"UTF-16LE":             {utf16(t, unicode.LittleEndian, tabs), ""},
		"UTF-16BE":             {utf16(t, unicode.BigEndian, clean), ""},
		"padding":              {" a , b \n 1.5 ,\t2\n-3,\u00a04.25\n5 , 6\n", ""},
		"padded quotes":        {"\"a\" , \"b\"\n\"1.5\", \"2\" \n-3,4.25\n5,6\n", ""},
		"other spellings":      {"a,b\n+1.50,2.\n−3,425E-2\n.5e1,06\n", ""},
		"sep line":             {"sep=;\na;b\n1,5;2\n-3;4,25\n5;6\n", ""},
		"empty rows":           {"\n,\na,b\n\n1.5,2\n,,,\n  \n-3,4.25\n5,6\n,\n\n", ""},
		"trailing separators":  {strings.ReplaceAll(clean, "\n", ",,\n"), ""},
		"trailing in rows":     {"a,b\n" + strings.ReplaceAll(rows, "\n", ",\n"), ""},
		"trailing in header":   {"a,b,\n" + rows, ""},
		"starts at B2":         {",,\n,a,b\n,1.5,2\n,-3,4.25\n,5,6\n", ""},
		"NumPy header":         {"# a b\n1.5 2\n-3 4.25\n5 6\n", ""},
		"NumPy commas":         {"# a,b\n" + rows, ""},
		"title":                {"My data\n" + clean, `line 1 ("My data") as a title`},
		"padded title":         {"My data,\n,\n" + clean, "title"},
		"title with commas":    {"Sales, by region, 2024\n" + clean, "title"},
		"title of two cells":   {"Sales, by region\n\n" + clean, "title"},
		"title with quotes":    {"\"Best\" data\n" + clean, "title"},
		"year as title":        {"2024\n" + clean, "title"},
		"title over tabs":      {"Sales, by region; all\n" + tabs, "title"},
		"details":              {"Author,Ann\nRows,3\n\n" + clean, "and 1 more as a title"},
		"comments":             {"# one, two\n# three\n" + clean, "title"},
		"comment among rows":   {"a,b\n1.5,2\n# checked\n-3,4.25\n5,6\n", `line 3 ("# checked") as a comment`},
		"code fence":           {"```csv\n" + clean + "```\n", "comment"},
		"footer with commas":   {clean + "Source: survey, 2024\n", "as a footer"},
		"long footer":          {clean + "\nIn tonnes, as of May, by port\n1) estimated\n", "and 1 more as a footer"},
		"aligned footer":       {"a b\n1.5 2\n-3 4.25\n5 6\nFigures for 2020 are provisional\n", "as a footer"},
		"Markdown":             {"| a | b |\n|:-|-:|\n| 1.5 | 2 |\n| -3 | 4.25 |\n| 5 | 6 |\n", "ruled line"},
		"MySQL":                {"+---+---+\n| a | b |\n+---+---+\n| 1.5 | 2 |\n| -3 | 4.25 |\n| 5 | 6 |\n+---+---+\n3 rows in set\n", "footer"},
		"psql":                 {" a | b\n---+---\n 1.5 | 2\n -3 | 4.25\n 5 | 6\n(3 rows)\n", "footer"},
		"underlined":           {"Table 1\n=======\na    b\n---  ---\n1.5  2\n-3   4.25\n5    6\n────────\n", "ruled line"},
		"one remark":           {"a,b\n1.5,2\n-3,4.25,see page 4\n5,6\n", `the remark after the last column in line 3`},
		"first row's remark":   {"a b\n1.5 2 # as of 2020\n-3 4.25\n5 6\n", "remark"},
		"all remarked":         {"a b\n1.5 2 ! one\n-3 4.25 ! two\n5 6 ! three\n", "and 2 more"},
		"remark in a cell":     {"a,b\n1.5,2 # checked\n-3,4.25\n5,6\n", "remark"},
		"mostly remarks":       {"a b\n1.5 2 est\n-3 4.25 est\n5 6\n", "and 1 more"},
		"footer":               {clean + "\nSource: survey\n", `line 6 ("Source: survey") as a footer`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := table.Read(iotest.OneByteReader(strings.NewReader(c.text)), "t.csv", table.Options{})
			require.NoError(t, err)
			assert.Equal(t, "a[1.5 -3 5] b[2 4.25 6]", describe(got))
			assertNote(t, got, c.note)
		})
	}
}

func assertNote(t *testing.T, got *dataset.Table, note string) {
	t.Helper()
	if note == "" {
		assert.Empty(t, got.Notes())
	} else {
		assert.Contains(t, strings.Join(got.Notes(), "\n"), note)
	}
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct {
		text       string
		options    table.Options
		want, note string
	}{
		{text: "1,2\n2,4\n3,6\n", want: "x1[1 2 3] x2[2 4 6]", note: "no header"},
		{text: "0,1\n1,3\n2,5\n", want: "x1[0 1 2] x2[1 3 5]", note: "no header"},
		{text: "1,5;2,5\n3,5;4,5\n", want: "x1[1.5 3.5] x2[2.5 4.5]", note: "no header"},
		{text: "1,5\t2,5\n3,5\t4,5\n", want: "x1[1.5 3.5] x2[2.5 4.5]", note: "no header"},
		{text: "1, 5\n3, 4\n", want: "x1[1 3] x2[5 4]", note: "no header"},
		{text: "1.5,\n2,3\n4,5\n", want: "x1[1.5 2 4] x2[gap in 1 of 3]", note: "no header"},
		{text: ",7\n2,3\n4,5\n", want: "x1[gap in 1 of 3] x2[7 3 5]", note: "no header"},
		{text: ",source,target\n0,b,c\n", want: `x1[0] source["b"] target["c"]`, note: "row names"},
		{text: "\"\",\"to\"\n\"1\",\"b\"\n\"2\",\"c\"\n", want: `x1[1 2] to["b" "c"]`, note: "row names"},
		{text: ",a\n1.5,b\n2,c\n", want: `x1[gap in 1 of 3] x2["a" "b" "c"]`, note: "no header"},
		{text: "NA,NA\n2,3\n4,5\n", want: "x1[gap in 1 of 3] x2[gap in 1 of 3]", note: "no header"},
		{text: "ann,1\nbob,2\n", want: `x1["ann" "bob"] x2[1 2]`, note: "no header"},
		{text: "Title\n1.5,2\n3.5,4\n", want: "x1[1.5 3.5] x2[2 4]", note: "title"},
		{text: "a,b\nbad,worse\n1,2\n3,4\n", want: `a["bad" "1" "3"] b["worse" "2" "4"]`},
		{text: "a,b\n\nbad,worse\n\n1,2\n\n3,4\n", want: `a["bad" "1" "3"] b["worse" "2" "4"]`},
		{text: "a,b\nbad,\n1,2\n3,4\n", want: `a["bad" "1" "3"] b[gap in 1 of 3]`},
		{text: "a,b\n1,2\nbad,\n3,4\n", want: `a["1" "bad" "3"] b[gap in 2 of 3]`},
		{text: "a,b\nred,big\nblue,small\n", want: `a["red" "blue"] b["big" "small"]`},
		{text: "a,b\n1,2\n", want: "a[1] b[2]"},
		{text: "#,b\n#1,2\n#2,3\n", want: `#["#1" "#2"] b[2 3]`},
		{text: "a,b\n\"x,\"\"y\"\"\r\nz\",1\n5\" nail,2\n", want: `a["x,\"y\"\nz" "5\" nail"] b[1 2]`},
		{text: "\"a\n(cm)\",b\n1,2\n3,4\n", want: "a (cm)[1 3] b[2 4]"},
		{text: "a,b\nx;y;z,1\nu;v;w,2\n", want: `a["x;y;z" "u;v;w"] b[1 2]`},
		{text: "size, cm;mass, kg\n1,5;2\n3;4,5\n", want: "size, cm[1.5 3] mass, kg[2 4.5]"},
		{text: "a,a,a_2,,x4\n1,2,3,4,5\n", want: "a[1] a_3[2] a_2[3] x4_2[4] x4[5]", note: "repeats the name"},
		{text: "a,b,2024\n1,2,3\n4,5,6\n", want: "a[1 4] b[2 5] 2024[3 6]", note: "although it has numbers"},
		{text: ",0,1\n0,5,6\n1,7,8\n", want: "x1[0 1] 0[5 7] 1[6 8]", note: "row names"},
		{text: "\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8\n", want: "x1[1 2] a[5 7] b[6 8]", note: "row names"},
		{text: "a\tb\nr1\t5\t6\nr2\t7\t8\n", want: `x1["r1" "r2"] a[5 7] b[6 8]`, note: "row names"},

		// Rows that leave out their last cells.
		{text: "a,b,c\n1,2,3\n\n4,5\n6,7,8\n", want: "a[1 4 6] b[2 5 7] c[gap in 2 of 3]", note: `last cells of line 4 ("4,5") as empty`},
		{text: "a;b;c\n1;2;\n3;4\n5;6\n7;8\n", want: "a[1 3 5 7] b[2 4 6 8] c[gap in 1 of 4]", note: "last cells"},
		{text: "a,b,c\n1,2\n3,4\n", want: "a[1 3] b[2 4] c[gap in 1 of 2]", note: "last cells"},
		{text: "n,a\nann,1\nbob,2\ncy", want: `n["ann" "bob" "cy"] a[gap in 3 of 3]`, note: "last cells"},
		{text: "f,k,why\nu,cat\nv,dog\nw,cat,dim\nx,dog\n", want: `f["u" "v" "w" "x"] k["cat" "dog" "cat" "dog"] why[gap in 1 of 4]`, note: "last cells"},
		{text: "y   jan  feb\n1   1.5  2.5\n2   3.5  4.5\n3   5.5\n", want: "y[1 2 3] jan[1.5 3.5 5.5] feb[gap in 3 of 3]", note: "last cells"},

		// Footers, and last rows that are none.
		{text: "n,a,b\nx,1,2\ny,3,4\n\nTown office\n", want: `n["x" "y"] a[1 3] b[2 4]`, note: "footer"},
		{text: "n,a,b\nx,1,2\ny,3,4\n* not yet final,,\n", want: `n["x" "y"] a[1 3] b[2 4]`, note: "footer"},
		{text: "n,a\nx,1\ny,3\nSource: census,2021\n", want: `n["x" "y"] a[1 3]`, note: "footer"},
		{text: "n,k\nx,u\ny,v\n\nFrom the census\n", want: `n["x" "y"] k["u" "v"]`, note: "footer"},
		{text: "n,a,b\nx,1,2\ny,3,4\nUpdated,2021-03-04\n", want: `n["x" "y"] a[1 3] b[2 4]`, note: "footer"},
		{text: "n,a,b\nx,1,2\ny,3,4\n1,\"Not yet final.\"\n", want: `n["x" "y"] a[1 3] b[2 4]`, note: "footer"},
		{text: "n a b\nx 1 2\ny 3 4\nTable 3 of 12\n", want: `n["x" "y"] a[1 3] b[2 4]`, note: "footer"},
		{text: "n a b\nx 1 2\ny 3 4\nIsle of Man 5 6\n", want: `n["x" "y" "Isle of Man"] a[1 3 5] b[2 4 6]`, note: "as a part of their cell"},
		{text: "n,a\nx,1\nAlien: the return,3\n", want: `n["x" "Alien: the return"] a[1 3]`},
		{text: "n,a\nx,1\ny,2\nIsle of Man,NA\n", want: `n["x" "y" "Isle of Man"] a[gap in 3 of 3]`},
		{text: "a,b\n1,2\n-,-\n3,4\n", want: `a["1" "-" "3"] b["2" "-" "4"]`},

		// A separator that also occurs inside the cells.
		{text: "town      mean rent\nNew York  5\nOslo      6\n", want: `town["New York" "Oslo"] mean rent[5 6]`},
		{text: "name        a\nSmith, Ann  5\nLee, Bo     6\n", want: `name["Smith, Ann" "Lee, Bo"] a[5 6]`},
		{text: "land,a\nKorea, Rep.,5\nChad,6\nPeru,7\n", want: `land["Korea, Rep." "Chad" "Peru"] a[5 6 7]`},
		{text: "day,a\nMay 1, 2020,5\nMay 2, 2020,6\n", want: `day["May 1, 2020" "May 2, 2020"] a[5 6]`},
		{text: "n a\nAnn Lee 30\nBo Kim 41\nCy 22\n", want: `n["Ann Lee" "Bo Kim" "Cy"] a[30 41 22]`, note: "as a part of their cell in line 2"},
		{text: "a,b\n1,good\n2,good,cheap\n3,bad\n", want: `a[1 2 3] b["good" "good,cheap" "bad"]`, note: "as a part of their cell in line 3"},
		{text: "a;list\n1;20,30,40,50\n2;30,40,50,60\n", want: `a[1 2] list["20,30,40,50" "30,40,50,60"]`},
		{text: "a,list\n1,20|30|40|50\n2,30|40|50|60\n", want: `a[1 2] list["20|30|40|50" "30|40|50|60"]`},

		// A single column.
		{text: "loss\n0.5\n2\n", want: "loss[0.5 2]"},
		{text: "my loss\n0,5\n2,25\n", want: "my loss[0.5 2.25]"},
		{text: "loss\n0,5\n2\n3\n4\n", want: "loss[0.5 2 3 4]"},
		{text: "loss\n1\n\"\"\n3\n", want: "loss[gap in 2 of 3]"},
		{text: "0.5\n2\n", want: "x1[0.5 2]", note: "no header"},
		{text: "Run one, at last\n\nloss\n0.5\n2\n", want: "loss[0.5 2]", note: "title"},
		{text: "city\nNew York\nSan Jose\n", want: `city["New York" "San Jose"]`},

		// Decimal marks and thousands.
		{text: "a,b\n1.234,1\n987,2\n", want: "a[1.234 987] b[1 2]"},
		{text: "a;b\n1,234;1\n5,678;2\n", want: "a[1.234 5.678] b[1 2]"},
		{text: "a;b\n1.234;1.5\n5.678;2\n", want: "a[1.234 5.678] b[1.5 2]"},
		{text: "a;b\n1.234;1\n5.678;2\n", want: "a[ambiguous] b[1 2]"},
		{text: "a;b\n1,234;1\n987;2\n", want: "a[ambiguous] b[1 2]"},
		{text: "a\tb\n1.234\t1\n987\t2\n", want: "a[ambiguous] b[1 2]"},
		{text: "a\tb\n1,234\t1\n5,678\t2\n", want: "a[ambiguous] b[1 2]"},
		{text: "a,b\n\"1,234\",1\n5,2\n", want: "a[ambiguous] b[1 2]"},
		{text: "a,b\n\"1,234\",1.5\n5,2\n", want: "a[1234 5] b[1.5 2]", note: `"1,234" was read as 1234`},
		{text: "a;b\n1.234;1\n1.234,5;2\n", want: "a[1234 1234.5] b[1 2]", note: "thousands"},
		{text: "a;b\n1\u00a0234,5;1'234\n2;2\n", want: "a[1234.5 2] b[1234 2]", note: "thousands"},
		{text: "a,b\n\"1,5\",1\n\"2,5\",2\n3,4\n", want: "a[1.5 2.5 3] b[1 2 4]"},
		{text: "a;b\n-12.300;1\n1.000;2\n1;3\n0,5;4\n", want: "a[-12300 1000 1 0.5] b[1 2 3 4]", note: "thousands"},
		{text: "a\tb\n123.000\t1\n1.234\t2\n", want: "a[123 1.234] b[1 2]"},
		{text: "a;b\n1.5;1\n2,5;2\n", want: `a["1.5" "2,5"] b[1 2]`},
		{text: "a,b\n1_000,0x10\n1,2\n3,4\n", want: `a["1_000" "1" "3"] b["0x10" "2" "4"]`},

		// Totals.
		{text: "n,a\nx,1\ny,2\nTotal,3\n", want: `n["x" "y"] a[1 2]`, note: "left out the last row"},
		{text: "a,b\n1,1\n5,2\nSum:,3\n", want: "a[1 5] b[1 2]", note: "left out the last row"},
		{text: "n,a\nBP,1\nShell,2\nTotal,7\n", want: `n["BP" "Shell" "Total"] a[1 2 7]`, note: "kept as data"},
		{text: "a,b\n1,1\n2,5\n4,2\n7,8\n", want: "a[1 2 4 7] b[1 5 2 8]", note: "kept as data"},

		// Options.
		{"a;b\n1.234;1\n", table.Options{Decimal: ','}, "a[1234] b[1]", ""},
		{"a;b\n1.234;1\n", table.Options{Decimal: '.'}, "a[1.234] b[1]", ""},
		{"1,5\n2,5\n", table.Options{Decimal: ',', Header: table.NoHeader}, "x1[1.5 2.5]", ""},
		{"a:b\n1:2\n", table.Options{Separator: ':'}, "a[1] b[2]", ""},
		{"2019,2020\n1,2\n", table.Options{Header: table.WithHeader}, "2019[1] 2020[2]", ""},
		{"a,1\n2,3\n4,5\n", table.Options{Header: table.NoHeader}, `x1["a" "2" "4"] x2[1 3 5]`, ""},
		{"ann,\nbob,3\ncy,5\n", table.Options{Header: table.NoHeader}, `x1["ann" "bob" "cy"] x2[gap in 1 of 3]`, ""},
		{"a;b;c\n1;2;\n3;4\n5;6\n", table.Options{Header: table.WithHeader}, "a[1 3 5] b[2 4 6] c[gap in 1 of 3]", "last cells"},
		{"n,2019\nx,n.a.\ny,2\nz,3\n", table.Options{Header: table.WithHeader}, `n["x" "y" "z"] 2019["n.a." "2" "3"]`, ""},
		{"red,big\nred,small\n", table.Options{Header: table.NoHeader}, `x1["red" "red"] x2["big" "small"]`, ""},
		{"9,9\n\na,b\n1,2\n", table.Options{Skip: 2}, "a[1] b[2]", ""},
	} {
		t.Run(c.text, func(t *testing.T) {
			got, err := read(c.text, c.options)
			require.NoError(t, err)
			assert.Equal(t, c.want, describe(got))
			assertNote(t, got, c.note)
		})
	}
}

func TestRefusals(t *testing.T) {
	var zipped bytes.Buffer
	require.NoError(t, gzip.NewWriter(&zipped).Close())
	for name, c := range map[string]struct{ text, message, option string }{
		"empty":                {" \n\n", "t.csv: the file is empty", ""},
		"header only":          {"a,b\n", "no rows", ""},
		"separators only":      {",,\n,,\n", "no rows", ""},
		"gzip":                 {zipped.String(), "not a text table", ""},
		"workbook":             {"PK\x03\x04\x14\x00\x06\x00", "save a workbook as CSV", ""},
		"Latin-1 name":         {"Gr\xf6\xdfe,b\n1,2\n", "save the file as UTF-8", ""},
		"pushed-out text":      {"a,n\n1,x\n2,y\n1,234,z\n4,u\n", "line 4: row 3 has 3 cells, but the table has 2 columns", ""},
		"shifted short row":    {"a,n,c\n1,x,3\n\ny,5\n6,z,8\n7,z,9\n8,z,1\n", "line 4: row 2 has 2 cells, but the table has 3 columns", ""},
		"blank in aligned row": {"a    b    c\n1.5  2.5  3.5\n4.5       5.5\n6.5  7.5  8.5\n", "line 3: row 2 has 2 cells", ""},
		"two texts to join":    {"n,a,b\n1,u,v\n2,u,v,w\n3,u,v\n", "line 3: row 2 has 4 cells", ""},
		"a number to join":     {"n,a\nu,1\nv,1,234\nw,3\n", "line 3: row 2 has 3 cells", ""},
		"all text":             {"u,red,big\nv,blue,small\nw,red,small\n", "could be the header or a row", "Header"},
		"long row":             {"a,b\n1,2\n1,234,5\n6,7\n", "line 3: row 2 has 3 cells", ""},
		"comma out of quotes":  {"a,b\n\"1,5\",1\n\"2,5\",2\n3,5,4\n", "line 4: row 3 has 3 cells", ""},
		"text among rows":      {"a,b\n1,2\noops\n6,7\n", "line 3: row 2 has 1 cell", ""},
		"open quote":           {"a,b\n1,\"2\n3,4\n", "line 2: the quote that opens cell 2 is never closed", ""},
		"open quote on top":    {"a,\"b\n1.5,2\n3.5,4\n", "line 1: the quote that opens cell 2", ""},
		"after a quote":        {"a,b\n1,2\n\"3\"4,5\n", "line 3: cell 1 goes on", ""},
		"quote in row 1":       {"\"a\"x,1\nb,2.5\nc,3.5\n", "line 1: cell 1 goes on", ""},
		"unquoted commas":      {"a,b\n1,5,2,5\n3,5,4,5\n", "has 2 cells, but the rows below have 4", "Skip"},
		"one such column":      {"a,b\n1,2,5\n2,4,5\n", "has 2 cells, but the rows below have 3", "Skip"},
		"short first row":      {"1,2\n3,4,5\n6,7,8\n", "line 1", "Skip"},
		"rows above names":     {"1.5,x\nfoo,bar\n1,2\n3,4\n5,6\n", "could be a row of data", "Skip"},
		"bad first row":        {"1.5,abc,3\n1,2,3\n4,5,6\n", "could be the header or a row", "Header"},
		"bare first row":       {"ann,\nbob,3\ncy,5\n", "could be a title or a row", "Header"},
		"years":                {"land,1990,2000,2005\nA,1,2,3\nB,4,5,6\n", "could be the header", "Header"},
		"shuffled index":       {",source,target\n7,b,c\n3,c,d\n", "could be the header", "Header"},
		"column numbers":       {"0,1,2\n0.5,3.5,1.5\n2,7,1\n", "could be the header", "Header"},
		"wavelengths":          {"400,410,420,430\n0.5,3.5,1.5,1\n", "could be the header", "Header"},
		"long line":            {strings.Repeat("x", 17<<20), "limit of 16 MiB", ""},
		"many columns":         {strings.Repeat("1,", 100_001), "limit of 100000 columns", ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.text, table.Options{})
			var format *table.FormatError
			require.ErrorAs(t, err, &format)
			assert.ErrorContains(t, err, c.message)
			assert.Equal(t, c.option, format.Option)
		})
	}
}

func TestHeaderOptionNeverDiscardsTheHeader(t *testing.T) {
	for _, header := range []string{"a,b", "a b c", "size, in cm, b, c"} {
		_, err := read(header+"\n1,5,2\n3,9,4\n8,1,1\n", table.Options{Header: table.WithHeader})
		assert.ErrorContains(t, err, "line 1", header)
	}
}

func TestBadOptions(t *testing.T) {
	for _, options := range []table.Options{{Separator: '"'}, {Separator: '→'}, {Decimal: ';'}, {Header: 9}, {Skip: -1}, {Skip: 2}} {
		_, err := read("a,b\n1,2\n", options)
		assert.Error(t, err, "%+v", options)
	}
}

func TestReadErrorIsNotTheEndOfTheFile(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("a,b\n"+strings.Repeat("1,2\n", 5000)+"3"), iotest.ErrReader(io.ErrClosedPipe))
	_, err := table.Read(broken, "t.csv", table.Options{})
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.csv")
	_, err := table.ReadFile(path, table.Options{})
	require.ErrorIs(t, err, os.ErrNotExist)

	// The cell that proves the decimal mark lies far past the start.
	require.NoError(t, os.WriteFile(path, []byte("a\tb\r\n"+strings.Repeat("1,234\t7\r\n", 50_000)+"0,5\t8\r\n"), 0o600))
	got, err := table.ReadFile(path, table.Options{})
	require.NoError(t, err)
	assert.Equal(t, path, got.Source())
	a, err := got.Numbers("a")
	require.NoError(t, err)
	require.Len(t, a, 50_001)
	assert.Equal(t, []float64{1.234, 1.234, 0.5}, []float64{a[0], a[49_999], a[50_000]})
}

// However a table of numbers is saved, it is read back exactly or refused.
func TestSavedTablesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.OneOf(rapid.Float64Range(-1e6, 1e6), rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64),
			rapid.Map(rapid.IntRange(-999, 999), func(i int) float64 { return float64(i) / 4 }))
		width := rapid.IntRange(2, 5).Draw(t, "width")
		rows := rapid.SliceOfN(rapid.SliceOfN(number, width, width), 2, 12).Draw(t, "rows")
		style := rapid.SampledFrom([][2]string{{",", "."}, {", ", "."}, {";", ","}, {";", "."}, {"\t", "."}, {"\t", ","}, {"|", "."}, {"  ", "."}}).Draw(t, "style")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n"}).Draw(t, "end")
		quote := rapid.SampledFrom([]string{"", `"`}).Draw(t, "quote")
		text := rapid.SampledFrom([]string{"", "Title" + end, "# a note" + end}).Draw(t, "title")
		names := []string{"a", "b", "c", "d", "e"}[:width]
		text += strings.Join(names, style[0]) + end
		for _, row := range rows {
			var cells []string
			for _, v := range row {
				cells = append(cells, quote+strings.Replace(strconv.FormatFloat(v, 'g', -1, 64), ".", style[1], 1)+quote)
			}
			text += strings.Join(cells, style[0]) + end
		}

		got, err := read(text, table.Options{})
		require.NoError(t, err, text)
		require.Equal(t, names, got.Names(), text)
		require.Equal(t, len(rows), got.Len(), text)
		for j, name := range names {
			column, err := got.Numbers(name)
			if cell, ok := errors.AsType[*dataset.CellError](err); ok && cell.Problem == dataset.AmbiguousNumber {
				require.Regexp(t, `^-?\d{1,3}[.,]\d{3}$`, cell.Cell)
				continue
			}
			require.NoError(t, err, text)
			for i, row := range rows {
				require.Equal(t, row[j], column[i], text)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,2\n3,4\n", "T;\n\na;b\n1.234,5;x\nTotal;3\n", "# a b\n1 2\n", ",0,1\n0,1,2\n", "sep=|\n\"a\nb\"|c\r\n1|NA", "\"a\"\n\"1\" 2\n",
		"\t```\n1\t2\n3\t4\n",
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(checkAnyText)
}

// Files made of the pieces that detection cares about reach further than random bytes do.
func TestJumbledFiles(t *testing.T) {
	pieces := []string{
		",", ",", ",", ";", "\t", " ", "|", "\n", "\n", "\n", "\n", "\r", `"`, "#", "# ", "---", ", ", "  ", "Source:", "```", "sep=;",
		"0", "1", "2", "1.5", "1,234", "2020", "a", "b", "NA", "Total", "\xff",
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range rng.IntN(24) {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		require.NotPanics(t, func() { checkAnyText(t, text.String(), uint8(rng.IntN(3))) }, "%q", text.String())
	}
}

// checkAnyText fails unless text gives a sound table or an error that names the file.
func checkAnyText(t *testing.T, text string, header uint8) {
	got, err := read(text, table.Options{Header: table.Header(header % 3)})
	if err != nil {
		require.ErrorContains(t, err, "t.csv")
		return
	}
	require.Positive(t, got.Len())
	seen := map[string]bool{}
	for _, name := range got.Names() {
		require.False(t, seen[name], name)
		seen[name] = true
	}
	if design, err := got.Design(dataset.Selection{DropMissing: true}); err == nil {
		require.Equal(t, got.Len(), len(design.Rows)+len(design.Dropped))
		for _, y := range design.Y {
			require.False(t, math.IsNaN(y) || math.IsInf(y, 0))
		}
	}
}
