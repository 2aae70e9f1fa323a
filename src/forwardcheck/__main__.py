from forwardcheck.cli import main

main()
