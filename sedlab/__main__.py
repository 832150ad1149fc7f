from sedlab.cli import main

main()
