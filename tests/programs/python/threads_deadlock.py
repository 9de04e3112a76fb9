# termination: time_limit
import threading

threading.Thread(target=threading.Event().wait).start()
