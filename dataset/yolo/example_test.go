package yolo_test

import (
	"fmt"
	"log"

	"github.com/go-spl/spl/dataset/yolo"
)

func ExampleRead() {
	set, err := yolo.Read("pets/data.yaml", "train")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Len(), set.ClassNames(), set.Counts())
}
