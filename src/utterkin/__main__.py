from utterkin.cli import main

main()
