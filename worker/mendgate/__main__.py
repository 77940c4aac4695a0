from mendgate.cli import main

main()
