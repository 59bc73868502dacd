// Package classic embeds small regression tables whose outliers are known.
package classic

import _ "embed" // for the tables

var (
	//go:embed starsCYG.csv
	stars []byte
	//go:embed phones.csv
	phones []byte
	//go:embed hbk.csv
	hbk []byte
	//go:embed stackloss.csv
	stackloss []byte
)

// A Table is a CSV file whose last column is the response.
type Table struct {
	Name, Title, Credit string
	CSV                 []byte
	// Outliers are the rows, from 1, that the literature agrees on.
	Outliers []int
}

// Tables returns the tables.
func Tables() []Table {
	return []Table{
		{"starsCYG", "Stars of the cluster CYG OB1", "Rousseeuw and Leroy (1987), from R's robustbase", stars, []int{11, 20, 30, 34}},
		{"phones", "International calls from Belgium", "Rousseeuw and Leroy (1987), from R's MASS", phones, []int{15, 16, 17, 18, 19, 20}},
		{"hbk", "Artificial leverage points", "Hawkins, Bradu and Kass (1984), from R's robustbase", hbk, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}},
		{"stackloss", "Ammonia lost in a plant", "Brownlee (1965), from R's datasets", stackloss, []int{1, 3, 4, 21}},
	}
}
