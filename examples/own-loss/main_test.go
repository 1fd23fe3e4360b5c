package main

// The noise is normal with a variance of 0.7, so these quantiles lie 1.28·√0.7 = 1.07 below and above the function's value of 0.
func Example() {
	main()
	// Output:
	// rprop quantile=0.1: about -1 at the origin
	// rprop quantile=0.9: about 1 at the origin
}
