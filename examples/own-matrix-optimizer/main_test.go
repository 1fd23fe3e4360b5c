package main

func Example() {
	main()
	// Output: best: preconditioned
}
