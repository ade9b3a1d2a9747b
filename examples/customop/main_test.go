package main

func Example() {
	main()
	// Output: [-0.75 0 0.5 0.8]
}
