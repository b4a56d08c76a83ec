from sayso.interfaces.adapter.process import main

main()
